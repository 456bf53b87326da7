//go:build e2e

package e2e

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/archive"
)

// registry serves one version of each package, on loopback.
type registry struct {
	t         *testing.T
	url       string
	token     string
	answers   sync.Map // path to body
	downloads atomic.Int64
	// tamper, when set, answers requests for tarballs instead.
	tamper func(http.ResponseWriter, *http.Request, []byte)
}

func newRegistry(t *testing.T, token string) *registry {
	r := &registry{t: t, token: token}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, known := r.answers.Load(request.URL.Path)
	switch {
	case r.token != "" && request.Header.Get("Authorization") != "Bearer "+r.token:
		w.WriteHeader(http.StatusUnauthorized)
	case !known:
		http.NotFound(w, request)
	case r.tamper != nil && strings.HasSuffix(request.URL.Path, ".tgz"):
		r.tamper(w, request, body.([]byte))
	default:
		r.downloads.Add(1)
		_, _ = w.Write(body.([]byte))
	}
}

func tarballOf(t *testing.T, content files) string {
	path := filepath.Join(t.TempDir(), "package.tgz")
	check(t, archive.WriteTarball(path, content.inTemp(t)))
	return path
}

func (r *registry) publish(name string, content files) {
	tarball, err := os.ReadFile(tarballOf(r.t, content))
	check(r.t, err)
	var release map[string]any
	check(r.t, json.Unmarshal([]byte(content["package.json"]), &release))
	version, sum := release["version"].(string), sha512.Sum512(tarball)
	path := fmt.Sprintf("/%s/-/%s-%s.tgz", name, filepath.Base(name), version)
	release["dist"] = map[string]string{"tarball": r.url + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
	metadata, err := json.Marshal(map[string]any{
		"name": name, "dist-tags": map[string]string{"latest": version}, "versions": map[string]any{version: release},
		"time": map[string]string{version: "2020-01-01T00:00:00.000Z"},
	})
	check(r.t, err)
	r.answers.Store("/"+name, metadata)
	r.answers.Store(path, tarball)
}

// scopedEnv sends one scope here, as a caller's own settings would.
func (r *registry) scopedEnv(scope string) []string {
	env := []string{"npm_config_" + scope + ":registry=" + r.url}
	if r.token != "" {
		env = append(env, "npm_config_"+strings.TrimPrefix(r.url, "http:")+"/:_authToken="+r.token)
	}
	return env
}

// newServer answers every request with the text, and returns its address.
func newServer(t *testing.T, text string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// newProxy stands in for the public network: as the caller's proxy, it maps reserved names to the test's servers.
func newProxy(t *testing.T, hosts map[string]string) (env []string) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := hosts[r.URL.Hostname()]
		if target == "" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		if r.Method != http.MethodConnect {
			(&httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.Out.URL.Host = target }, Transport: &http.Transport{}}).ServeHTTP(w, r)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			splice(client, "tcp", target)
		}
	}))
	return []string{"HTTP_PROXY=http://" + address, "HTTPS_PROXY=http://" + address}
}

func splice(client net.Conn, network, address string) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func engineAddress(t *testing.T) (network, address string) {
	network, address, _ = strings.Cut(shell(t, "", "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"), "://")
	return network, address
}

// newOtherStoreEngine is the real engine, but says that it has containerd's image store. It counts the commits.
func newOtherStoreEngine(t *testing.T, commits *atomic.Int64) (host string) {
	network, address := engineAddress(t)
	engine := &httputil.ReverseProxy{
		Rewrite:       func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", "engine" },
		Transport:     &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial(network, address) }},
		FlushInterval: -1,
	}
	return "tcp://" + serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "info":
			_, _ = io.WriteString(w, `{"Driver": "overlayfs"}`)
			return
		case "commit":
			commits.Add(1)
		}
		engine.ServeHTTP(w, r)
	}))
}

// newRemoteEngine relays a TCP port on loopback to the engine. cut makes it look as if the engine were gone.
func newRemoteEngine(t *testing.T) (host string, cut func()) {
	network, address := engineAddress(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	var open sync.Map
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			open.Store(client, nil)
			go splice(client, network, address)
		}
	}()
	cut = func() {
		_ = listener.Close()
		for client := range open.Range {
			_ = client.(net.Conn).Close()
		}
	}
	t.Cleanup(cut)
	return "tcp://" + listener.Addr().String(), cut
}
