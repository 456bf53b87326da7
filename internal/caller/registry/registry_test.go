package registry_test

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"testing/synctest"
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

func isFault(err error, saying string) bool {
	fault, ok := errors.AsType[*registry.Fault](err)
	return ok && strings.Contains(fault.Error(), saying)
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
			synctest.Test(t, func(t *testing.T) {
				server := registrytest.NewInMemory(t)
				server.Handle(broken, c.handler)
				client := server.NewClient(t)
				err := fetch(t, client, "a", path.Base(tarballPath))
				if !isFault(err, c.want) || len(cached(client)) != filesBefore {
					t.Errorf("%s at %s: got %v, and cached %q", name, broken, err, cached(client))
				}
				server.Handle(broken, nil)
				mustFetch(t, client, "a")
			})
		}
	}
}

// busyOnce answers one request for the path with a 429.
func busyOnce(server *registrytest.Server, path, retryAfter string) {
	server.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		server.Handle(path, nil)
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	})
}

func TestTarball_RetriesWhenTheRegistrySays(t *testing.T) {
	// The fake clock starts with the year 2000.
	for retryAfter, want := range map[string]time.Duration{
		"": 250 * time.Millisecond, "soon": 250 * time.Millisecond, "30": 30 * time.Second, "Sat, 01 Jan 2000 00:01:30 GMT": 90 * time.Second,
	} {
		synctest.Test(t, func(t *testing.T) {
			server, start := registrytest.NewInMemory(t), time.Now()
			busyOnce(server, tarballPath, retryAfter)
			mustFetch(t, server.NewClient(t), "a")
			wantRequests(t, server, "/a", tarballPath, tarballPath)
			if waited := time.Since(start); waited != want {
				t.Errorf("Retry-After %q: waited %s", retryAfter, waited)
			}
		})
	}
}

func TestTarball_APauseHoldsForOtherPackages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := registrytest.NewInMemory(t)
		busyOnce(server, "/a", "30")
		client := server.NewClient(t)
		var legs sync.WaitGroup
		defer legs.Wait()
		for _, name := range []string{"a", "b"} {
			legs.Go(func() { mustFetch(t, client, name) })
			time.Sleep(14 * time.Second)
		}
		wantRequests(t, server, "/a")
	})
}

func TestTarball_ALongPauseIsAFault(t *testing.T) {
	server := registrytest.New(t)
	busyOnce(server, "/a", "3600")
	if err := fetch(t, server.NewClient(t), "a", path.Base(tarballPath)); !isFault(err, "left alone for 1h") {
		t.Errorf("got %v", err)
	}
}

func TestTarball_MetadataThatOnlyNodeWouldRead(t *testing.T) {
	server := registrytest.New(t)
	server.Handle("/a", registrytest.Text(strings.NewReplacer(
		`"latest"`, `"odd":1,"latest"`, `"main"`, "\"main\":\"\xff\",\"main\"", `"tarball"`, `"shasum":7,"tarball"`,
	).Replace(registrytest.Metadata(server.URL+tarballPath))))
	client := server.NewClient(t)
	mustFetch(t, client, "a")
	if _, tags, err := client.Versions(t.Context(), "a"); tags["latest"] != "1.0.0" {
		t.Errorf("got %q, %v", tags, err)
	}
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

func TestTarball_OutsideTheRegistrysPathGetsItsToken(t *testing.T) {
	server := registrytest.New(t)
	server.Handle("/npm/a", registrytest.Text(registrytest.Metadata(server.URL+"/files/a-1.0.0.tgz")))
	mustFetch(t, server.NewClient(t, "npm_config_registry="+server.URL+"/npm", strings.Replace(server.Token("first"), "/:", "/npm/:", 1)), "a")
	wantRequests(t, server, "/npm/a Bearer first", "/files/a-1.0.0.tgz Bearer first")
}

func TestTarball_AddressFromMetadataIsVetted(t *testing.T) {
	for resolved, want := range map[string][]string{"203.0.113.7": {"/a-1.0.0.tgz"}, "10.0.0.7": nil} {
		synctest.Test(t, func(t *testing.T) {
			server := registrytest.NewInMemory(t)
			server.Handle("/a", registrytest.Text(registrytest.Metadata("http://files.example.test/a-1.0.0.tgz")))
			client := server.NewClient(t, "npm_config_//example.com/:_authToken=first", "npm_config_//files.example.test/:_authToken=only-over-tls")
			client.Guard.Resolve = func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr(resolved)}, nil
			}
			if err := fetch(t, client, "a", "a-1.0.0.tgz"); (err == nil) != (want != nil) {
				t.Errorf("%s: got %v", resolved, err)
			}
			wantRequests(t, server, append([]string{"/a Bearer first"}, want...)...)
		})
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
