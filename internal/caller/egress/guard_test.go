package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// fakeNetwork touches no real address: a connection is a pipe, served by answer.
type fakeNetwork struct {
	dialled []string
	answer  func(net.Conn)
}

func (n *fakeNetwork) guard(proxy string, resolved ...string) Guard {
	g := Guard{
		Resolve: func(context.Context, string) (found []netip.Addr, err error) {
			for _, address := range resolved {
				found = append(found, netip.MustParseAddr(address))
			}
			if found == nil {
				err = errors.New("no such host")
			}
			return found, err
		},
		Connect: func(_ context.Context, address string) (net.Conn, error) {
			if n.dialled = append(n.dialled, address); n.answer == nil {
				return nil, errors.New("unreachable")
			}
			near, far := net.Pipe()
			go n.answer(far)
			return near, nil
		},
	}
	if proxy != "" {
		g.Proxy = func(*url.URL) (*url.URL, error) { return url.Parse(proxy) }
	}
	return g
}

func TestDial_RefusesWhatIsNotPublic(t *testing.T) {
	for _, address := range strings.Fields(`127.0.0.1 0.0.0.0 10.0.0.7 172.16.0.7 192.168.0.7 169.254.0.7 100.64.0.7 224.0.0.7 255.255.255.255
		::1 :: fe80::7%eth0 fd00::7 ::ffff:10.0.0.7 64:ff9b::a00:7 2002:a00:7::`) {
		for _, proxy := range []string{"", "http://proxy.example.test"} {
			var network fakeNetwork
			_, err := network.guard(proxy, "203.0.113.7", address).Dial(t.Context(), "example.test:443")
			if !errors.Is(err, ErrPrivate) || network.dialled != nil {
				t.Errorf("%s: got %v, and dialled %q", address, err, network.dialled)
			}
		}
	}
}

func TestDial_TriesTheAddressesThatItVetted(t *testing.T) {
	var network fakeNetwork
	_, _ = network.guard("", "2001:db8::7", "::ffff:203.0.113.7").Dial(t.Context(), "example.test:443")
	trusting := network.guard("", "10.0.0.7")
	trusting.Trusting = true
	_, _ = trusting.Dial(t.Context(), "mirror.example.test:80")
	if want := []string{"[2001:db8::7]:443", "203.0.113.7:443", "10.0.0.7:80"}; !slices.Equal(network.dialled, want) {
		t.Errorf("dialled %q", network.dialled)
	}
}

func TestVet_NameThatOnlyTheProxyResolves(t *testing.T) {
	for host, inner := range map[string]bool{
		"example.test": false, "1password.example.test.": false, "intranet": true, "intranet.": true, "167772167": true, "10.7": true, "0xa.0x7": true,
		"a.localhost": true, "db.internal": true,
	} {
		_, _, err := new(fakeNetwork).guard("http://proxy.example.test").Vet(t.Context(), &url.URL{Scheme: "https", Host: host + ":443"})
		if errors.Is(err, ErrPrivate) != inner || !inner && err != nil {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestDial_ThroughTheCallersProxy(t *testing.T) {
	network := fakeNetwork{answer: func(conn net.Conn) {
		defer conn.Close()
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil || request.Header.Get("Proxy-Authorization") != "Basic bWU6cEBzcw==" {
			_, _ = io.WriteString(conn, "HTTP/1.1 407 Who?\r\n\r\n")
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nhello from "+request.Host)
	}}
	conn, err := network.guard("http://me:p%40ss@proxy.example.test").Dial(t.Context(), "example.test:443")
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := io.ReadAll(conn); string(text) != "hello from example.test:443" || network.dialled[0] != "proxy.example.test:80" {
		t.Errorf("got %q through %q", text, network.dialled)
	}
	for proxy, want := range map[string]string{"http://proxy.example.test": "answered 407", "socks5://proxy.example.test": "set an HTTP proxy"} {
		if _, err := network.guard(proxy).Dial(t.Context(), "example.test:443"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", proxy, err)
		}
	}
}
