package gateway

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const planted = "canaryK7QX2M4ZP6RW"

// start returns a gateway for which every name leads to the one server, whatever address it resolves to.
func start(t *testing.T) (*Gateway, *registrytest.Server) {
	server := registrytest.New(t)
	guard := egress.Guard{
		Resolve: func(_ context.Context, host string) ([]netip.Addr, error) {
			if host == "inner.example.test" {
				return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Connect: func(context.Context, string) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}
	return New(t.Context(), Config{
		Registry: server.NewClient(t, server.Token("token")), Guard: guard,
		Allowed: []string{"api.example.test", "inner.example.test"}, Canary: canary.New(planted),
	}), server
}

func dial(t *testing.T, g *Gateway) net.Conn {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	go g.ServeConn(far)
	return near
}

// ask sends a request such as "GET /a". The answer to a CONNECT that succeeds has no body.
func ask(t *testing.T, conn net.Conn, request, content string) (status int, body string) {
	t.Helper()
	_, _ = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: gateway.test\r\nContent-Length: %d\r\n\r\n%s", request, len(content), content)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%s: %v", request, err)
	}
	if strings.HasPrefix(request, "CONNECT") && response.StatusCode == http.StatusOK {
		return response.StatusCode, ""
	}
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestRegistry_PointsTarballsAtItself(t *testing.T) {
	g, _ := start(t)
	conn := dial(t, g)
	for request, want := range map[string]string{
		"GET /@corp%2fa":             registrytest.Metadata("http://gateway.test/@corp/a/-/a-1.0.0.tgz"),
		"GET /@corp/a/-/a-1.0.0.tgz": registrytest.Tarball,
	} {
		if status, body := ask(t, conn, request, ""); status != http.StatusOK || body != want {
			t.Errorf("%s: got %d %s", request, status, body)
		}
	}
}

func TestRegistry_TokenIsForPackageReadsOnly(t *testing.T) {
	g, server := start(t)
	for request, want := range map[string]int{
		"PUT /a": 405, "POST /-/npm/v1/tokens": 405, "GET /-/whoami": 404, "GET /a/../-/whoami": 404, "GET /a/%2e%2e": 404, "GET /a?write=true": 200,
		"GET http://api.example.test/proxied": 200,
	} {
		if status, _ := ask(t, dial(t, g), request, ""); status != want {
			t.Errorf("%s: got %d, want %d", request, status, want)
		}
	}
	if got := slices.Sorted(slices.Values(server.Requests())); !slices.Equal(got, []string{"/a Bearer token", "/proxied"}) {
		t.Errorf("the server got %q", got)
	}
}

func TestRegistry_TellsWhoIsAtFault(t *testing.T) {
	g, server := start(t)
	server.Handle("/absent", registrytest.Status(404))
	server.Handle("/locked", registrytest.Status(401))
	check := func(request string, wantStatus int, wantFault, wantLocal bool) {
		t.Helper()
		status, _ := ask(t, dial(t, g), request, "")
		if fault := g.Enter("").Fault; status != wantStatus || (fault != "") != wantFault || (g.LocalError() != nil) != wantLocal {
			t.Errorf("%s: got %d, the fault %q and %v", request, status, fault, g.LocalError())
		}
	}
	check("GET /locked", 424, true, false)
	check("GET /absent", 404, false, false)
	if err := os.WriteFile(filepath.Join(g.Registry.Cache.Dir, "packages"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	check("GET /a", 424, true, true)
}

func TestRegistry_ClosingIsNoEmptyAnswer(t *testing.T) {
	g, server := start(t)
	var during wire.Traffic
	server.Handle("/a", func(_ http.ResponseWriter, r *http.Request) {
		during = g.Enter(wire.Running)
		<-r.Context().Done()
	})
	status, _ := ask(t, dial(t, g), "GET /a", "")
	server.Close()
	if status != http.StatusForbidden || !during.Waiting || g.Enter("").Fault != "" {
		t.Errorf("got %d, and %+v while it was open", status, during)
	}
}

func TestGateway_Phases(t *testing.T) {
	phases := []wire.Phase{wire.Installing, wire.Running, wire.Ended, wire.Installing}
	for request, want := range map[string][]int{
		"GET /a":                         {200, 403, 403, 403},
		"CONNECT other.example.test:443": {200, 403, 403, 403},
		"GET http://other.example.test/": {200, 403, 403, 403},
		"CONNECT API.example.test:443":   {200, 200, 403, 403},
		"GET http://api.example.test/":   {200, 200, 403, 403},
		"CONNECT inner.example.test:443": {403, 403, 403, 403},
		"GET http://inner.example.test/": {403, 403, 403, 403},
	} {
		g, _ := start(t)
		var got []int
		for _, phase := range phases {
			g.Enter(phase)
			status, _ := ask(t, dial(t, g), request, "")
			got = append(got, status)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %d, want %d", request, got, want)
		}
	}
}

func TestEnter_ClosesTunnelsAndListsContacts(t *testing.T) {
	g, _ := start(t)
	tunnel := dial(t, g)
	ask(t, tunnel, "CONNECT other.example.test:443", "")
	g.Enter(wire.Installing)
	if _, body := ask(t, tunnel, "GET /a.tgz", ""); body != registrytest.Tarball {
		t.Errorf("the tunnel gives %q", body)
	}
	g.Enter(wire.Running)
	if _, err := tunnel.Read(make([]byte, 1)); err == nil {
		t.Error("the tunnel is still open")
	}
	for range 2 {
		ask(t, dial(t, g), "GET http://other.example.test/", "")
	}
	want := []report.Contact{{Host: "other.example.test", Port: 443, Phase: "install"}, {Host: "other.example.test", Port: 80, Phase: "run", Refused: true}}
	if got := g.Enter("").Contacts; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestProxy_SeesTheCanary(t *testing.T) {
	inName := strings.ToLower(planted) + ".example.test"
	for _, c := range []struct{ request, content, want string }{
		{"GET http://api.example.test/?v=" + planted, "", "api.example.test"},
		{"POST http://other.example.test/", planted, "other.example.test"},
		{"CONNECT " + inName + ":443", "", inName},
		{"POST http://other.example.test/", "nothing", ""},
	} {
		g, _ := start(t)
		g.Enter(wire.Running)
		ask(t, dial(t, g), c.request, c.content)
		if got := g.Enter("").CanarySentTo; got != c.want {
			t.Errorf("%s: got %q", c.request, got)
		}
	}
}
