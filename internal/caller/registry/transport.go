package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/org/dsh-testkit/internal/caller/npmrc"
)

// authorizing picks the credentials request by request, so that a redirect never carries them to another host.
type authorizing struct {
	client   *Client
	registry *url.URL
	// guarded is set for an address that package metadata, rather than the caller, has named.
	guarded bool
}

func (a authorizing) RoundTrip(request *http.Request) (*http.Response, error) {
	credentials := a.client.Settings.Credentials(request.URL, a.registry)
	scheme, _ := a.client.registries.Load(npmrc.Host(request.URL))
	if credentials.Authorization != "" && (request.URL.Scheme == "https" || scheme == "http") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", credentials.Authorization)
	}
	transport, err := a.client.transport(route{a.guarded, credentials.Certificate})
	if err != nil {
		return nil, &Fault{Cause: err}
	}
	return transport.RoundTrip(request)
}

// route is what requests must have in common to share connections.
type route struct {
	guarded     bool
	certificate npmrc.CertificateFiles
}

func (c *Client) transport(r route) (*http.Transport, error) {
	once, _ := c.transports.LoadOrStore(r, sync.OnceValues(func() (*http.Transport, error) { return c.newTransport(r) }))
	return once.(func() (*http.Transport, error))()
}

func (c *Client) newTransport(r route) (*http.Transport, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	extra, _ := c.Settings.Certificates() // a bad cafile was reported at the start
	roots.AppendCertsFromPEM(extra)
	certificates, err := c.Settings.ClientCertificates(r.certificate)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots, Certificates: certificates, InsecureSkipVerify: !c.Settings.StrictSSL()},
		ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32,
	}
	dial := c.Guard.Dial // which goes through the caller's proxy by itself
	if !r.guarded {
		proxy := c.Settings.Proxy().ProxyFunc()
		dial, transport.Proxy = c.Guard.Connect, func(request *http.Request) (*url.URL, error) { return proxy(request.URL) }
	}
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) }
	return transport, nil
}
