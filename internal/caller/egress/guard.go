// Package egress opens connections on behalf of untrusted code, to public addresses only.
package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"time"
)

// ErrPrivate says that a name leads to the caller's own machine or network.
var ErrPrivate = errors.New("the address is not public")

// Ranges that the standard library calls global, and that reach a provider's or a company's inner network.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("192.0.0.0/24"),
	fakeIPs, netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform address, which GitHub's runners can reach
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("2002::/16"), netip.MustParsePrefix("fec0::/10"),
}

// innerName matches what a proxy may take for its own network: one label, a reserved suffix, or an address such as 0x7f.1 or ::1.
var innerName = regexp.MustCompile(`(?i)(^[^.]*|:.*|\.(localhost|local|internal|home\.arpa|\d+|0x[0-9a-f]*))\.?$`)

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// Guard dials only what it has resolved and vetted itself, so that a name cannot change in between.
type Guard struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Connect func(ctx context.Context, address string) (net.Conn, error)
	// Proxy, when set, returns the caller's proxy for a destination, or nil.
	Proxy func(*url.URL) (*url.URL, error)
	// Roots are the CAs that vouch for a public server, or nil for the system's.
	Roots *x509.CertPool
	// Trusting lifts the vetting, for a container with no plugin in it: a package mirror may well be private.
	Trusting bool
}

// System returns a guard on the machine's resolver and network.
func System(proxy func(*url.URL) (*url.URL, error)) Guard {
	dialer := &net.Dialer{Timeout: 15 * time.Second}
	return Guard{
		Resolve: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Connect: func(ctx context.Context, address string) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", address)
		},
		Proxy: proxy,
	}
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Dial connects to host:port, through the caller's proxy where one applies.
func (g Guard) Dial(ctx context.Context, address string) (net.Conn, error) {
	proxy, addresses, err := g.Vet(ctx, &url.URL{Scheme: "https", Host: address})
	if err != nil {
		return nil, err
	}
	return g.open(ctx, address, proxy, addresses)
}

func (g Guard) open(ctx context.Context, address string, proxy *url.URL, addresses []string) (net.Conn, error) {
	if proxy != nil {
		return g.tunnel(ctx, proxy, address)
	}
	return g.ConnectAny(ctx, addresses)
}

// Vet returns the proxy for a destination or, without one, its public addresses.
func (g Guard) Vet(ctx context.Context, target *url.URL) (proxy *url.URL, addresses []string, err error) {
	if g.Proxy != nil {
		if proxy, err = g.Proxy(target); err != nil {
			return nil, nil, err
		}
	}
	found, err := g.Resolve(ctx, target.Hostname())
	if err != nil && proxy == nil { // behind a proxy, often only the proxy can resolve public names
		return nil, nil, err
	}
	if err != nil && !g.Trusting && innerName.MatchString(target.Hostname()) {
		return nil, nil, fmt.Errorf("%s: %w", target.Hostname(), ErrPrivate)
	}
	port := cmp.Or(target.Port(), "80")
	switch fake := slices.IndexFunc(found, isFake); {
	case g.Trusting:
	case fake >= 0:
		found = found[fake : fake+1] // such a proxy's IPv6 addresses look like those of any private network
		err = g.vetFake(ctx, target.Hostname(), port, proxy, found[0])
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", target.Hostname(), err)
		}
	case slices.ContainsFunc(found, func(address netip.Addr) bool { return !isPublic(address) }):
		return nil, nil, fmt.Errorf("%s: %w", target.Hostname(), ErrPrivate)
	}
	for _, address := range found {
		addresses = append(addresses, net.JoinHostPort(address.Unmap().String(), port))
	}
	return proxy, addresses, nil
}

// ConnectAny connects to the first of the vetted addresses that answers.
func (g Guard) ConnectAny(ctx context.Context, addresses []string) (conn net.Conn, err error) {
	err = errors.New("the name has no address")
	for _, address := range addresses {
		if conn, err = g.Connect(ctx, address); err == nil {
			break
		}
	}
	return conn, err
}

func (g Guard) tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if proxy.Scheme != "http" && proxy.Scheme != "https" {
		return nil, fmt.Errorf("a %s proxy cannot carry tunnels; set an HTTP proxy", proxy.Scheme)
	}
	port := proxy.Port()
	if port == "" {
		port = map[bool]string{true: "443", false: "80"}[proxy.Scheme == "https"]
	}
	conn, err := g.Connect(ctx, net.JoinHostPort(proxy.Hostname(), port))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname()})
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	var response *http.Response
	if err = request.Write(conn); err == nil {
		// One byte at a time, so that nothing of the tunnel's is left in the buffer.
		response, err = http.ReadResponse(bufio.NewReader(oneByte{conn}), request) //nolint:bodyclose // the body is the tunnel
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %d", response.StatusCode)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type oneByte struct{ net.Conn }

func (o oneByte) Read(p []byte) (int, error) { return o.Conn.Read(p[:1]) }
