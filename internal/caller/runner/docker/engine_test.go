package docker

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/client"

	"github.com/org/dsh-testkit/internal/caller/runner"
)

// mockEngine answers the calls that Describe and Start make.
type mockEngine struct {
	component string
	// remote is set for a Podman that does not see our files.
	remote bool
	// images is what it has, and every pull adds to it unless an entry of pullFaults answers instead.
	images     []string
	pullFaults []http.HandlerFunc
	variant    string
	logins     []registry.AuthConfig
	created    container.CreateRequest
}

func (e *mockEngine) routes(t *testing.T) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/_ping", answer(http.StatusOK, "OK"))
	mux.Handle("/{api}/version", answer(http.StatusOK, fmt.Sprintf(`{"Components":[{"Name":%q}]}`, e.component)))
	mux.HandleFunc("GET /{api}/images/json", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.MarshalWrite(w, []image.Summary{{RepoTags: e.images}})
	})
	mux.HandleFunc("GET /{api}/images/{path...}", func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimSuffix(r.PathValue("path"), "/json")
		if !slices.Contains(e.images, name) && !strings.HasPrefix(name, imageRepository+":") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"Id":"sha256:index","Architecture":%q,"Variant":%q}`, runtime.GOARCH, e.variant)
	})
	mux.HandleFunc("POST /{api}/images/create", func(w http.ResponseWriter, r *http.Request) {
		login, _ := registry.DecodeAuthConfig(r.Header.Get(registry.AuthHeader))
		if e.logins = append(e.logins, *login); len(e.logins) <= len(e.pullFaults) {
			e.pullFaults[len(e.logins)-1](w, r)
			return
		}
		e.images = append(e.images, strings.TrimPrefix(r.FormValue("fromImage"), "docker.io/library/")+":"+r.FormValue("tag"))
	})
	mux.HandleFunc("POST /{api}/containers/create", func(w http.ResponseWriter, r *http.Request) {
		if err := json.UnmarshalRead(r.Body, &e.created, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Error(err)
		}
		for _, option := range e.created.HostConfig.SecurityOpt {
			if path, ok := strings.CutPrefix(option, "seccomp="); ok && e.component == "Podman Engine" {
				if profile, _ := os.ReadFile(path); e.remote || !jsontext.Value(profile).IsValid() {
					answer(http.StatusInternalServerError, "container create: opening seccomp profile failed")(w, r)
					return
				}
			}
		}
		answer(http.StatusCreated, `{"Id":"c","Warnings":["Memory limited without swap."]}`)(w, r)
	})
	mux.HandleFunc("POST /{api}/containers/c/attach", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "Upgrade")
		w.WriteHeader(http.StatusSwitchingProtocols)
	})
	mux.Handle("/{api}/containers/{path...}", answer(http.StatusOK, "{}"))
	return mux
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// newRunner returns a runner whose Docker settings are the text alone.
func newRunner(t *testing.T, host, settings string) *Runner {
	env := map[string]string{"DOCKER_HOST": host, "DOCKER_CONFIG": t.TempDir()}
	writeFile(t, filepath.Join(env["DOCKER_CONFIG"], "config.json"), settings)
	r := New(Config{Getenv: func(name string) string { return env[name] }, Progress: func(string) {}})
	t.Cleanup(r.Close)
	return r
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e *mockEngine) runner(t *testing.T, settings string) *Runner {
	server := httptest.NewTestServer(t, e.routes(t))
	server.Start()
	return newRunner(t, "tcp://"+server.Listener.Addr().String(), settings)
}

func TestDescribe_TheBaseImageOfEachNode(t *testing.T) {
	for node, want := range map[int]string{0: "node:26-slim", 24: "dsh-testkit-base:node24", 22: "node:22-slim"} {
		engine := mockEngine{images: []string{"node:26-slim", "dsh-testkit-base:node26", "dsh-testkit-base:node24"}}
		r := engine.runner(t, "{}")
		r.Node = node
		if platform, err := r.Describe(t.Context()); err != nil || platform.Image != want || len(engine.logins) > 0 != (node == 22) {
			t.Errorf("Node %d: got %q after %d pulls, %v", node, platform.Image, len(engine.logins), err)
		}
	}
}

func TestDescribe_PlatformsOfOneIndexDiffer(t *testing.T) {
	var identities []string
	for _, variant := range []string{"v7", "v8"} {
		platform, err := (&mockEngine{variant: variant}).runner(t, "{}").Describe(t.Context())
		if err != nil || !strings.Contains(platform.Identity, runtime.GOARCH) || slices.Contains(identities, platform.Identity) {
			t.Errorf("got %q after %q, %v", platform.Identity, identities, err)
		}
		identities = append(identities, platform.Identity)
	}
}

func TestDescribe_PullsWithDockersLogin(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the credential helper is a shell script")
	}
	helpers := t.TempDir()
	writeFile(t, filepath.Join(helpers, "docker-credential-mock"), "#!/bin/sh\nread -r host\necho '{\"Username\":\"helper\",\"Secret\":\"'$host'\"}'\n")
	t.Setenv("PATH", helpers)
	t.Setenv("DOCKER_AUTH_CONFIG", "")
	stored := fmt.Sprintf(`{"auths":{"images.example.test":{"auth":%q}}}`, base64.StdEncoding.EncodeToString([]byte("me:secret")))
	for _, c := range []struct{ settings, image, want string }{
		{stored, "images.example.test/node:26", "me:secret"},
		{stored, "other.example.test/node:26", ":"},
		{`{"credHelpers":{"images.example.test":"mock"}}`, "images.example.test/node:26", "helper:images.example.test"},
		{`{"credsStore":"mock"}`, "", "helper:https://index.docker.io/v1/"},
		{`{"credsStore":"absent"}`, "", ":"},
		{`{"auths":`, "", ":"},
	} {
		var engine mockEngine
		r := engine.runner(t, c.settings)
		r.BaseImage = c.image
		_, err := r.Describe(t.Context())
		must(t, err)
		if got := engine.logins[0].Username + ":" + engine.logins[0].Password; got != c.want {
			t.Errorf("%+v: the engine got %q", c, got)
		}
	}
}

func TestPull_RetriesWhatMayPass(t *testing.T) {
	busy, cut := answer(http.StatusInternalServerError, "TLS handshake timeout"), answer(http.StatusOK, `{"errorDetail":{"message":"unexpected EOF"}}`)
	for _, c := range []struct {
		faults []http.HandlerFunc
		pulls  int
		want   string
	}{
		{[]http.HandlerFunc{busy, cut}, 3, "<nil>"},
		{[]http.HandlerFunc{cut, cut, busy}, 3, "TLS handshake timeout"},
		{[]http.HandlerFunc{answer(http.StatusNotFound, "pull access denied")}, 1, "pull access denied; Docker's login was not used"},
	} {
		synctest.Test(t, func(t *testing.T) {
			engine, r := mockEngine{pullFaults: c.faults}, newRunner(t, "", "damaged")
			inMemory := httptest.NewTestServer(t, engine.routes(t)).Client().Transport.(*http.Transport)
			var err error
			r.api, err = client.NewClientWithOpts(client.WithHost("tcp://engine.example.test:2375"), client.WithDialContext(inMemory.DialContext))
			must(t, err)
			if err := r.pull(t.Context(), "node:26-slim"); !strings.Contains(fmt.Sprint(err), c.want) || len(engine.logins) != c.pulls {
				t.Errorf("want %q: got %v after %d pulls", c.want, err, len(engine.logins))
			}
		})
	}
}

func TestImages_OursHoweverTheyAreSpelt(t *testing.T) {
	tag := imageRepository + ":" + strings.Repeat("a", 32)
	r := (&mockEngine{images: []string{tag, "docker.io/library/" + tag, "images.example.test/" + tag, imageRepository + ":mine"}}).runner(t, "{}")
	must(t, r.Connect(t.Context()))
	if images, err := r.Images(t.Context()); len(images) != 2 || images[0].Tag != tag || images[1].Tag != tag {
		t.Errorf("got %v, %v", images, err)
	}
}

func TestStart_SpeaksEachEnginesOptions(t *testing.T) {
	const unapplied = "Memory limited without swap."
	for _, c := range []struct {
		engine          mockEngine
		tmpfs, security string
		warnings        []string
	}{
		{mockEngine{component: "Engine"}, "uid gid nr_inodes", "seccomp", []string{unapplied}},
		{mockEngine{component: "Podman Engine"}, "U", "unmask seccomp", []string{unapplied}},
		{mockEngine{component: "Podman Engine", remote: true}, "U", "unmask", []string{unapplied, podmansOwnProfile}},
	} {
		engine := c.engine
		r := engine.runner(t, "{}")
		_, err := r.Describe(t.Context())
		must(t, err)
		worker, err := r.Start(t.Context(), runner.Spec{UserNamespaces: true})
		must(t, err)
		_, err = worker.Dispose(t.Context())
		must(t, err)
		host := engine.created.HostConfig
		tmpfs, security := optionNames(strings.Split(host.Tmpfs[workDir], ",")), optionNames(host.SecurityOpt)
		if tmpfs != "rw exec nosuid nodev mode size "+c.tmpfs || security != "no-new-privileges apparmor "+c.security {
			t.Errorf("%s got %q and %q", engine.component, tmpfs, security)
		}
		if !slices.Equal(worker.Warnings, c.warnings) {
			t.Errorf("the warnings are %q", worker.Warnings)
		}
	}
}

func optionNames(options []string) string {
	for i, option := range options {
		options[i], _, _ = strings.Cut(option, "=")
	}
	return strings.Join(options, " ")
}

func TestEndpoint_FollowsTheCurrentContext(t *testing.T) {
	const host = "tcp://engine.example.test:2375"
	r := newRunner(t, "", `{"currentContext":"remote"}`)
	meta := filepath.Join(r.configDir(), "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte("remote"))), "meta.json")
	writeFile(t, meta, fmt.Sprintf(`{"Name":"remote","Endpoints":{"docker":{"Host":%q,"SkipTLSVerify":false}}}`, host))
	options, err := r.endpoint()
	must(t, err)
	api, err := client.NewClientWithOpts(options...)
	must(t, err)
	if api.DaemonHost() != host {
		t.Errorf("it would connect to %s", api.DaemonHost())
	}
}
