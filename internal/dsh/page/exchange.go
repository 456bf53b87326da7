package page

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const maxBodyBytes = 1 << 20

// routeClient talks to the host under test and to nothing else.
type routeClient struct {
	host    *entry
	timeout time.Duration
	// transport is used without a Client, so nothing follows a redirect. It has no proxy.
	transport *http.Transport
	cookies   []*http.Cookie
}

// answer is a response, or with a zero status the reason why there was none.
type answer struct {
	status    int
	header    http.Header
	body      []byte
	truncated bool
	document  any
	isJSON    bool
	err       error
}

func newRouteClient(host *entry, timeout time.Duration) *routeClient {
	return &routeClient{host: host, timeout: timeout, transport: &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxBodyBytes}}
}

// signIn trades the launch token, where there is one, for its cookie. If that fails, the routes' statuses show it.
func (c *routeClient) signIn(ctx context.Context) {
	if c.host.url.RawQuery == "" {
		return
	}
	welcome := c.exchange(ctx, scenario.Route{Method: http.MethodGet, Path: c.host.url.RequestURI()})
	c.cookies = (&http.Response{Header: welcome.header}).Cookies()
	for _, cookie := range c.cookies {
		c.host.addSecret(cookie.Value)
	}
}

func (c *routeClient) exchange(ctx context.Context, route scenario.Route) answer {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := c.request(ctx, route)
	if err != nil {
		return answer{err: err}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return answer{err: c.explain(err)}
	}
	defer func() { _ = response.Body.Close() }()
	a := answer{status: response.StatusCode, header: response.Header}
	// A stream has no end to wait for.
	if response.StatusCode == http.StatusSwitchingProtocols || strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return a
	}
	a.body, err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	a.err = c.explain(err)
	a.isJSON = json.Unmarshal(a.body, &a.document, facts.Encoding) == nil
	a.truncated = len(a.body) == maxBodyBytes && !a.isJSON
	return a
}

func (c *routeClient) request(ctx context.Context, route scenario.Route) (*http.Request, error) {
	address, err := c.host.resolve(route.Path)
	if err != nil {
		return nil, err
	}
	text, isText := route.Body.Data.(string)
	body, isJSON := []byte(text), route.Body.Set && !isText
	if isJSON {
		if body, err = json.Marshal(route.Body.Data, facts.Encoding); err != nil {
			return nil, fmt.Errorf("the body is not JSON: %w", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, route.Method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if isJSON {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range route.Headers {
		request.Header.Set(name, value)
	}
	// This changes what the request says, not where it goes.
	if name := request.Header.Get("Host"); name != "" {
		request.Host = name
	}
	for _, cookie := range c.cookies {
		request.AddCookie(cookie)
	}
	return request, nil
}

func (c *routeClient) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the time limit of %s passed", c.timeout)
	}
	return err
}

func (a answer) raw() []byte {
	var raw bytes.Buffer
	_ = a.header.Write(&raw) // A Buffer takes every write.
	raw.Write(a.body)
	raw.WriteByte('\n')
	return raw.Bytes()
}

// maxRecordedBody keeps the evidence of many routes readable.
const maxRecordedBody = 8 << 10

// exchangeRecord is one entry of the evidence. Request headers and bodies are in the scenario already.
type exchangeRecord struct {
	ID          string `json:"id"`
	Method      string `json:"method"`
	Path        string `json:"path"`
	Status      int    `json:"status,omitzero"`
	ContentType string `json:"contentType,omitempty"`
	Location    string `json:"location,omitempty"`
	Bytes       int    `json:"bytes"`
	Truncated   bool   `json:"truncated,omitzero"`
	Body        any    `json:"body,omitempty"`
	Error       string `json:"error,omitempty"`
}

func record(route scenario.Route, a answer, host *entry) exchangeRecord {
	r := exchangeRecord{
		ID: route.ID, Method: route.Method, Path: host.Address(route.Path),
		Status: a.status, Bytes: len(a.body), Truncated: a.truncated,
		ContentType: words.Cut(host.Conceal(a.header.Get("Content-Type")), maxMessage),
		Location:    words.Cut(host.Address(a.header.Get("Location")), maxMessage),
	}
	if a.err != nil {
		r.Error = host.Conceal(a.err.Error())
	}
	switch {
	case a.isJSON:
		r.Body = bounded(host.Member("", a.document), maxRecordedBody)
	case len(a.body) > 0:
		r.Body = words.Cut(host.Pairs(string(a.body)), maxRecordedBody)
	}
	return r
}
