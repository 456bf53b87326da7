// Package registrytest is an npm registry for tests.
package registrytest

import (
	"context"
	"crypto/sha512"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/npmrc"
	"github.com/org/dsh-testkit/internal/caller/registry"
)

// Tarball is the content of every tarball.
const Tarball = "the bytes of a tarball"

// Integrity is that of Tarball.
func Integrity() string {
	sum := sha512.Sum512([]byte(Tarball))
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

// Metadata describes version 1.0.0, whose tarball is at the address.
func Metadata(address string) string {
	return fmt.Sprintf(`{"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"main":"a.js","dist":{"tarball":%q,"integrity":%q}}}}`, address, Integrity())
}

// LargeMetadata describes the versions 1.0.0 to 1.0.(count-1) of the package a, at about 2 KB each.
func LargeMetadata(base string, count int) string {
	var dependencies, text strings.Builder
	for i := range 60 {
		fmt.Fprintf(&dependencies, `"@example/dependency-%d":"^1.2.3",`, i)
	}
	for i := range count {
		fmt.Fprintf(&text, `,"1.0.%d":{"dependencies":{%s"z":"1"},"dist":{"tarball":"%s/a/-/a-1.0.%[1]d.tgz","integrity":%[4]q}}`, i, &dependencies, base, Integrity())
	}
	return `{"versions":{` + text.String()[1:] + "}}"
}

// Server has version 1.0.0 of every package, but for the paths that Handle takes over.
type Server struct {
	*httptest.Server
	mu       sync.Mutex
	handlers map[string]http.HandlerFunc
	requests []string
	dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

// New starts a server on loopback that ends with the test.
func New(t testing.TB) *Server {
	s := newServer(t)
	s.Start()
	return s
}

// NewTLS is New with a certificate that nobody trusts.
func NewTLS(t testing.TB, config *tls.Config) *Server {
	s := newServer(t)
	s.TLS, s.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	s.StartTLS()
	return s
}

// NewInMemory starts a server for testing/synctest. Every connection of its clients leads to it.
func NewInMemory(t testing.TB) *Server {
	s := newServer(t)
	s.dial = s.Client().Transport.(*http.Transport).DialContext
	return s
}

func newServer(t testing.TB) *Server {
	s := &Server{handlers: map[string]http.HandlerFunc{}, dial: new(net.Dialer).DialContext}
	s.Server = httptest.NewTestServer(t, s)
	return s
}

// Handle answers a path with the handler, or as usual again when it is nil.
func (s *Server) Handle(path string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[path] = handler
}

// Text answers with the body.
func Text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = strings.NewReader(body).WriteTo(w) }
}

// Status answers with the code.
func Status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// Requests lists the path of each request, followed by its Authorization header if it had one.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")))
	handler := s.handlers[r.URL.Path]
	s.mu.Unlock()
	switch {
	case handler != nil:
	case strings.HasSuffix(r.URL.Path, ".tgz"):
		handler = Text(Tarball)
	default:
		handler = Text(Metadata(s.URL + r.URL.Path + "/-/" + path.Base(r.URL.Path) + "-1.0.0.tgz"))
	}
	handler(w, r)
}

// Token is the setting that gives this server a token.
func (s *Server) Token(token string) string {
	return "npm_config_//" + s.Listener.Addr().String() + "/:_authToken=" + token
}

// NewClient returns a client of this server with an empty cache, which can resolve no name.
func (s *Server) NewClient(t testing.TB, environ ...string) *registry.Client {
	settings, err := npmrc.Load(append([]string{"npm_config_globalconfig=" + os.DevNull, "npm_config_registry=" + s.URL}, environ...))
	if err != nil {
		t.Fatal(err)
	}
	offline := egress.Guard{
		Resolve: func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("no such host") },
		Connect: func(ctx context.Context, address string) (net.Conn, error) { return s.dial(ctx, "tcp", address) },
	}
	return &registry.Client{Settings: settings, Cache: cache.Cache{Dir: t.TempDir()}, Guard: offline, Stall: time.Minute}
}
