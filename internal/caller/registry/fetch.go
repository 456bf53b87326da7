package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/org/dsh-testkit/internal/caller/npmrc"
)

const (
	attempts    = 3
	maxDownload = 1 << 30
	// longestPause is the most that a server may ask for with Retry-After. Past that, the run is better started again later.
	longestPause = 2 * time.Minute
)

// transient is a failure that another attempt may not have.
type transient struct{ error }

// download is one thing to fetch.
type download struct {
	// what names it in a fault.
	what, address string
	// registry is that of the package, wherever the address leads.
	registry *url.URL
	header   http.Header
	// consume gets a 200 or a 304. An error in reading the body is retried too.
	consume func(*http.Response) error
}

// get fetches with retries.
func (c *Client) get(ctx context.Context, d download) error {
	for attempt := 1; ; attempt++ {
		err := c.try(ctx, d)
		failure, mayPass := errors.AsType[transient](err)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if fault, ok := errors.AsType[*Fault](err); ok {
			fault.What = d.what
		}
		if !mayPass {
			return err
		}
		if attempt == attempts {
			return &Fault{d.what, fmt.Errorf("%w (%d attempts)", failure.error, attempts)}
		}
		sleep(ctx, time.Duration(attempt)*250*time.Millisecond)
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

func (c *Client) try(ctx context.Context, d download) error {
	target, err := url.Parse(d.address)
	if err != nil {
		return &Fault{Cause: errors.New("its address is not a URL")}
	}
	host := npmrc.Host(target)
	if target.Scheme == "http" && d.registry.Scheme == "https" && host == npmrc.Host(d.registry) {
		// A registry behind a TLS proxy may not know its own scheme. npm would send the token in the clear.
		target.Scheme, target.Host = "https", d.registry.Host
	}
	if until, paused := c.pauses.Load(host); paused {
		sleep(ctx, time.Until(until.(time.Time)))
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Stall, func() { cancel(fmt.Errorf("it stalled for %s", c.Stall)) })
	defer watchdog.Stop()
	_, isRegistry := c.registries.Load(host)
	client := http.Client{Transport: authorizing{client: c, registry: d.registry, guarded: !isRegistry}}
	response, err := client.Do((&http.Request{Method: http.MethodGet, URL: target, Header: d.header}).WithContext(ctx))
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
	} else if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Fault{Cause: fmt.Errorf("%s: %w (npm's cafile setting names a CA to trust)", host, invalid)}
	} else if err != nil {
		return transient{fmt.Errorf("%s: %w", host, errors.Unwrap(err))} // without the URL, which may be signed
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return ErrNotFound
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		pause := retryAfter(response.Header)
		if pause > longestPause {
			return &Fault{Cause: fmt.Errorf("%s answered %d, and asks to be left alone for %s", host, status, pause.Round(time.Second))}
		} else if pause > 0 { // it holds for every request to that host
			c.pauses.Store(host, time.Now().Add(pause))
		}
		return transient{fmt.Errorf("%s answered %d", host, status)}
	case status != http.StatusOK && status != http.StatusNotModified:
		return &Fault{Cause: fmt.Errorf("%s answered %d", host, status)}
	}
	response.Body = io.NopCloser(&watchedBody{body: response.Body, progress: func() { watchdog.Reset(c.Stall) }})
	return d.consume(response)
}

// retryAfter reads the header's two forms, seconds and a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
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
		err = transient{fmt.Errorf("the download was cut: %w", err)}
	}
	return n, err
}
