package registry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
)

const tarballPath = "/a/-/a-1.0.0.tgz"

func fetch(t testing.TB, c *registry.Client, name, file string) error {
	tarball, err := c.Tarball(t.Context(), name, file)
	if err != nil {
		return err
	}
	defer tarball.Close()
	if text, err := io.ReadAll(tarball); string(text) != registrytest.Tarball {
		return errors.Join(fmt.Errorf("the tarball holds %q", text), err)
	}
	return nil
}

func mustFetch(t testing.TB, c *registry.Client, name string) {
	t.Helper()
	if err := fetch(t, c, name, path.Base(name)+"-1.0.0.tgz"); err != nil {
		t.Error(err)
	}
}

func wantRequests(t *testing.T, server *registrytest.Server, want ...string) {
	t.Helper()
	if got := server.Requests(); !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}
}

func cached(c *registry.Client) []string {
	files, _ := filepath.Glob(c.Cache.Path(cache.Packages, "*"))
	return files
}

func TestTarball_DownloadedOnceUntilDamaged(t *testing.T) {
	server := registrytest.New(t)
	first, later := server.NewClient(t), server.NewClient(t)
	later.Cache = first.Cache
	var legs sync.WaitGroup
	for range 8 {
		legs.Go(func() { mustFetch(t, first, "a") })
	}
	legs.Wait()
	mustFetch(t, later, "a")
	wantRequests(t, server, "/a", tarballPath)
	if !first.Stored() || later.Stored() {
		t.Error("only the first client has stored anything")
	}
	for _, file := range cached(first) {
		if err := os.Truncate(file, 10); err != nil {
			t.Fatal(err)
		}
	}
	mustFetch(t, later, "a")
	wantRequests(t, server, "/a", tarballPath, "/a", tarballPath)
}

func TestTarball_FaultCachesNothing(t *testing.T) {
	partly := func(then func(*http.Request)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, `{"versions":{}`)
			_ = http.NewResponseController(w).Flush()
			then(r)
		}
	}
	var all sync.WaitGroup // not t.Parallel, which would let only a few wait between attempts at once
	defer all.Wait()
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"silent":    {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "stalled"},
		"stalls":    {partly(func(r *http.Request) { <-r.Context().Done() }), "stalled"},
		"cuts":      {partly(func(*http.Request) { panic(http.ErrAbortHandler) }), "was cut"},
		"429":       {registrytest.Status(429), "answered 429 (3 attempts)"},
		"500":       {registrytest.Status(500), "answered 500 (3 attempts)"},
		"401":       {registrytest.Status(401), "answered 401"},
		"a page":    {registrytest.Text("<html>"), "(3 attempts)"},
		"half JSON": {partly(func(*http.Request) {}), "(3 attempts)"},
		"two JSONs": {registrytest.Text("{}{}"), "(3 attempts)"},
		"empty":     {registrytest.Text(""), "(3 attempts)"},
	} {
		for filesBefore, broken := range []string{"/a", tarballPath} {
			server := registrytest.New(t)
			server.Handle(broken, c.handler)
			client := server.NewClient(t)
			if c.want == "stalled" {
				client.Stall = 300 * time.Millisecond
			}
			all.Go(func() {
				err := fetch(t, client, "a", path.Base(tarballPath))
				if _, isFault := errors.AsType[*registry.Fault](err); !isFault || !strings.Contains(err.Error(), c.want) || len(cached(client)) != filesBefore {
					t.Errorf("%s at %s: got %v, and cached %q", name, broken, err, cached(client))
				}
				server.Handle(broken, nil)
				mustFetch(t, client, "a")
			})
		}
	}
}

func TestTarball_RetriesAPassingFault(t *testing.T) {
	server := registrytest.New(t)
	server.Handle(tarballPath, func(w http.ResponseWriter, _ *http.Request) {
		server.Handle(tarballPath, nil)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	mustFetch(t, server.NewClient(t), "a")
	wantRequests(t, server, "/a", tarballPath, tarballPath)
}

func TestTarball_NotFound(t *testing.T) {
	server := registrytest.New(t)
	server.Handle("/absent", registrytest.Status(404))
	server.Handle("/unpublished", registrytest.Text(`{"versions":null}`))
	for name, file := range map[string]string{"absent": "absent-1.0.0.tgz", "unpublished": "unpublished-1.0.0.tgz", "a": "a-2.0.0.tgz"} {
		if err := fetch(t, server.NewClient(t), name, file); !errors.Is(err, registry.ErrNotFound) {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestTarball_UnusualAddress(t *testing.T) {
	for _, address := range []string{"/download/9f2c.tgz", "/files/a-1.0.0.tgz?signature=x", "/a/-/a-1.0.0%2Bbuild.tgz"} {
		server := registrytest.New(t)
		server.Handle("/a", registrytest.Text(registrytest.Metadata(server.URL+address)))
		client, served := server.NewClient(t), registry.TarballPath("a", server.URL+address)
		if err := fetch(t, client, "a", path.Base(served)); err != nil || strings.ContainsAny(served, "%?") {
			t.Errorf("%s as %s: %v", address, served, err)
		}
		mustFetch(t, client, "a") // as a lockfile names it
	}
}

func TestTarball_TokenStaysWithItsOrigin(t *testing.T) {
	main, scoped, storage := registrytest.New(t), registrytest.New(t), registrytest.New(t)
	main.Handle(tarballPath, http.RedirectHandler(storage.URL+"/stored.tgz", http.StatusFound).ServeHTTP)
	client := main.NewClient(t, main.Token("first"), scoped.Token("second"), "npm_config_@corp:registry="+scoped.URL)
	mustFetch(t, client, "a")
	mustFetch(t, client, "@corp/b")
	wantRequests(t, main, "/a Bearer first", tarballPath+" Bearer first")
	wantRequests(t, scoped, "/@corp/b Bearer second", "/@corp/b/-/b-1.0.0.tgz Bearer second")
	wantRequests(t, storage, "/stored.tgz")
}

func TestTarball_AddressFromMetadataIsVetted(t *testing.T) {
	for resolved, public := range map[string]bool{"203.0.113.7": true, "10.0.0.7": false} {
		server, storage := registrytest.New(t), registrytest.New(t)
		server.Handle("/a", registrytest.Text(registrytest.Metadata("http://files.example.test/a-1.0.0.tgz")))
		client := server.NewClient(t, server.Token("first"), "npm_config_//files.example.test/:_authToken=only-over-tls")
		client.Guard.Resolve = func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr(resolved)}, nil
		}
		client.Guard.Connect = func(context.Context, string) (net.Conn, error) {
			return net.Dial("tcp", storage.Listener.Addr().String())
		}
		if err := fetch(t, client, "a", "a-1.0.0.tgz"); (err == nil) != public {
			t.Errorf("%s: got %v", resolved, err)
		}
		wantRequests(t, storage, map[bool][]string{true: {"/a-1.0.0.tgz"}}[public]...)
	}
}

func TestMetadata_ThroughTheCallersProxy(t *testing.T) {
	proxy := registrytest.New(t)
	client := proxy.NewClient(t, "npm_config_registry=http://registry.example.test/npm", "HTTP_PROXY="+proxy.URL)
	versions, tags, err := client.Versions(t.Context(), "a")
	if err != nil || !slices.Equal(versions, []string{"1.0.0"}) || tags["latest"] != "1.0.0" {
		t.Errorf("got %q, %q, %v", versions, tags, err)
	}
	wantRequests(t, proxy, "/npm/a")
}

func TestMetadata_AWaitingLegCanEnd(t *testing.T) {
	server, reached, release := registrytest.New(t), make(chan struct{}), make(chan struct{})
	server.Handle("/a", func(w http.ResponseWriter, r *http.Request) {
		close(reached)
		<-release
		registrytest.Text("{}")(w, r)
	})
	client := server.NewClient(t)
	var first sync.WaitGroup
	first.Go(func() { _, _, _ = client.Versions(t.Context(), "a") })
	<-reached
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := client.Versions(ended, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(release)
	first.Wait()
}

func TestRelease_RevalidatesOnlyForAnUnknownVersion(t *testing.T) {
	server := registrytest.New(t)
	server.Handle("/a", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"one"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(" "+registrytest.Metadata("x")+"\n"))
	})
	client := server.NewClient(t)
	for _, version := range []string{"1.0.0", "2.0.0", "1.0.0"} {
		release, err := client.Release(t.Context(), "a", version)
		if version == "2.0.0" && !errors.Is(err, registry.ErrNotFound) || version == "1.0.0" && (err != nil || release.Main != "a.js") {
			t.Errorf("%s: got %+v, %v", version, release, err)
		}
	}
	wantRequests(t, server, "/a", "/a")
}

func TestTarball_LargeMetadataStaysOutOfMemory(t *testing.T) {
	server := registrytest.New(t)
	metadata := []byte(registrytest.LargeMetadata(server.URL, 19_000))
	server.Handle("/a", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(metadata) })
	client := server.NewClient(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := fetch(t, client, "a", "a-1.0.18999.tgz")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || len(metadata) < 40e6 || allocated > 20e6 {
		t.Errorf("allocated %d bytes in all for %d of metadata: %v", allocated, len(metadata), err)
	}
}

func BenchmarkRelease(b *testing.B) {
	server := registrytest.New(b)
	metadata := registrytest.LargeMetadata(server.URL, 2000)
	server.Handle("/a", registrytest.Text(metadata))
	for _, state := range []string{"fetched", "stored"} {
		b.Run(state, func(b *testing.B) {
			client := server.NewClient(b)
			b.SetBytes(int64(len(metadata)))
			for b.Loop() {
				if state == "fetched" {
					_ = os.RemoveAll(client.Cache.Dir)
				}
				if _, err := client.Release(b.Context(), "a", "1.0.1999"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
