package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// behindFakeIPs returns a guard whose every name has fake addresses, and whose every connection leads in memory to
// one server. That has a certificate for example.com and its subdomains.
func behindFakeIPs(t *testing.T, proxy string) (Guard, *fakeNetwork) {
	server := httptest.NewTestServer(t, nil)
	server.Client()
	network := &fakeNetwork{answer: func(conn net.Conn) {
		defer conn.Close()
		if proxy != "" {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		}
		_ = tls.Server(conn, server.TLS).Handshake()
	}}
	g := network.guard(proxy, "fdfe:dcba:9876::7", "198.18.0.7")
	g.Roots = x509.NewCertPool()
	g.Roots.AddCert(server.Certificate())
	return g, network
}

func TestDial_APublicNameBehindFakeIPs(t *testing.T) {
	for _, c := range []struct {
		proxy, address string
		want           []string
	}{
		{"", "files.example.com:443", []string{"198.18.0.7:443", "198.18.0.7:443"}},
		{"", "files.example.com:80", []string{"198.18.0.7:443", "198.18.0.7:80"}},
		{"http://proxy.example.test", "files.example.com:443", []string{"proxy.example.test:80", "proxy.example.test:80"}},
	} {
		g, network := behindFakeIPs(t, c.proxy)
		conn, err := g.Dial(t.Context(), c.address)
		if err != nil || !slices.Equal(network.dialled, c.want) {
			t.Fatalf("%+v: got %v, and dialled %q", c, err, network.dialled)
		}
		_ = conn.Close()
	}
}

func TestDial_PrivateTargetsBehindFakeIPs(t *testing.T) {
	for _, address := range strings.Fields(`198.18.0.7:443 198.19.255.7:80 [::ffff:198.18.0.7]:443 [::ffff:c612:7%a.b]:443 3323068423:443
		intranet:443 db.internal:443 a.localhost:80 files.example.com:2375`) {
		g, network := behindFakeIPs(t, "")
		if _, err := g.Dial(t.Context(), address); !errors.Is(err, ErrPrivate) || network.dialled != nil {
			t.Errorf("%s: got %v, and dialled %q", address, err, network.dialled)
		}
	}
}

func TestDial_ANameThatLeadsToAnotherServerBehindFakeIPs(t *testing.T) {
	g, network := behindFakeIPs(t, "")
	if _, err := g.Dial(t.Context(), "router.example.test:80"); !errors.Is(err, ErrPrivate) || len(network.dialled) != 1 {
		t.Errorf("with another's certificate: got %v, and dialled %q", err, network.dialled)
	}
	network.dialled, network.answer = nil, func(conn net.Conn) { _ = conn.Close() }
	if _, err := g.Dial(t.Context(), "files.example.com:80"); err == nil || len(network.dialled) != 1 {
		t.Errorf("without TLS: got %v, and dialled %q", err, network.dialled)
	}
}

func TestDial_ANetworkThatReallyUsesTheFakeRange(t *testing.T) {
	g, network := behindFakeIPs(t, "")
	inner := g.Resolve
	g.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
		if host == knownPublicName {
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		}
		return inner(ctx, host)
	}
	if _, err := g.Dial(t.Context(), "files.example.com:443"); !errors.Is(err, ErrPrivate) || network.dialled != nil {
		t.Errorf("got %v, and dialled %q", err, network.dialled)
	}
}
