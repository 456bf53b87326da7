// Package registry reads packages from the caller's npm registries, and keeps what it has verified.
//
// It runs in the controller, so tokens never enter a container.
package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/npmrc"
)

const (
	attempts        = 3
	maxDownload     = 1 << 30
	longestRetryGap = 10 * time.Second
)

// ErrNotFound says that the registry does not have the package, version or file.
var ErrNotFound = errors.New("not in the registry")

// Fault is a failure of the registry, or of the way to it, after retries.
type Fault struct {
	What  string
	Cause error
}

func (f *Fault) Error() string {
	return fmt.Sprintf("The registry did not serve %s: %v", f.What, f.Cause)
}

// Client is shared by all legs of a run.
type Client struct {
	Settings *npmrc.Settings
	Cache    cache.Cache
	// Default returns npm's own default registry, which the source does not name.
	Default func() (string, error)
	// Guard vets the addresses that package metadata, rather than the caller, has named.
	Guard egress.Guard
	// Stall is how long a request may go without a byte.
	Stall time.Duration

	stored     atomic.Bool
	setUp      sync.Once
	trusted    *http.Client
	untrusted  *http.Client
	fetching   sync.Map // cache key to a channel that holds one token while it is locked
	registries sync.Map // the host of each registry in use to its scheme
}

// Stored reports whether the client has added to the cache.
func (c *Client) Stored() bool { return c.stored.Load() }

func (c *Client) connect() {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	extra, _ := c.Settings.Certificates() // a bad cafile was reported at the start
	roots.AppendCertsFromPEM(extra)
	proxy := c.Settings.Proxy().ProxyFunc()
	direct := &http.Transport{
		Proxy:           func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32,
	}
	guarded := direct.Clone()
	guarded.Proxy = nil
	guarded.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return c.Guard.Dial(ctx, address) }
	c.trusted, c.untrusted = &http.Client{Transport: authorizing{c, direct}}, &http.Client{Transport: authorizing{c, guarded}}
}

// authorizing sets the token request by request, so that a redirect never carries it to another origin.
type authorizing struct {
	client *Client
	next   http.RoundTripper
}

func (a authorizing) RoundTrip(request *http.Request) (*http.Response, error) {
	scheme, _ := a.client.registries.Load(request.URL.Host)
	if header := a.client.Settings.Authorization(request.URL); header != "" && (request.URL.Scheme == "https" || scheme == "http") {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", header)
	}
	return a.next.RoundTrip(request)
}

// base returns a package's registry, with a final slash.
func (c *Client) base(name string) (string, error) {
	base := c.Settings.Registry(name)
	if base == "" {
		var err error
		if base, err = c.Default(); err != nil {
			return "", err
		}
	}
	parsed, err := url.Parse(base)
	if err != nil || parsed.Host == "" {
		return "", &Fault{name, errors.New("the registry setting is not a URL")}
	}
	c.registries.Store(parsed.Host, parsed.Scheme)
	return strings.TrimSuffix(base, "/") + "/", nil
}

// lock keeps the legs of one run from fetching the same thing at once. A leg that ends stops waiting.
func (c *Client) lock(ctx context.Context, key string) (unlock func(), err error) {
	value, _ := c.fetching.LoadOrStore(key, make(chan struct{}, 1))
	turn := value.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// transient is a failure that another attempt may not have.
type transient struct {
	error
	retryAfter time.Duration
}

// get fetches a URL with retries, and hands a 200 or a 304 to consume. An error in reading the body is retried too.
func (c *Client) get(ctx context.Context, what, address string, header http.Header, consume func(*http.Response) error) error {
	c.setUp.Do(c.connect)
	for attempt := 1; ; attempt++ {
		err := c.try(ctx, address, header, consume)
		failure, mayPass := errors.AsType[transient](err)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if fault, ok := errors.AsType[*Fault](err); ok {
			fault.What = what
		}
		if !mayPass {
			return err
		}
		if attempt == attempts {
			return &Fault{what, fmt.Errorf("%w (%d attempts)", failure.error, attempts)}
		}
		select {
		case <-time.After(min(max(failure.retryAfter, time.Duration(attempt)*250*time.Millisecond), longestRetryGap)):
		case <-ctx.Done():
		}
	}
}

func (c *Client) try(ctx context.Context, address string, header http.Header, consume func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Stall, func() { cancel(fmt.Errorf("it stalled for %s", c.Stall)) })
	defer watchdog.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return &Fault{Cause: errors.New("its address is not a URL")}
	}
	request.Header = header
	client := c.untrusted
	if _, isRegistry := c.registries.Load(request.URL.Host); isRegistry {
		client = c.trusted
	}
	response, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return transient{error: fmt.Errorf("%s: %w", request.URL.Host, wrapped.Err)}
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return transient{fmt.Errorf("%s answered %d", request.URL.Host, status), time.Duration(seconds) * time.Second}
	case status != http.StatusOK && status != http.StatusNotModified:
		return &Fault{Cause: fmt.Errorf("%s answered %d", request.URL.Host, status)}
	}
	response.Body = io.NopCloser(&watchedBody{body: response.Body, progress: func() { watchdog.Reset(c.Stall) }})
	return consume(response)
}

// watchedBody tells a failure of the download from one of the disk that it is copied to.
type watchedBody struct {
	body     io.Reader
	progress func()
	read     int64
}

func (w *watchedBody) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.progress()
	if w.read += int64(n); w.read > maxDownload {
		return n, &Fault{Cause: errors.New("it is larger than 1 GiB")}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = transient{error: fmt.Errorf("the download was cut: %w", err)}
	}
	return n, err
}
