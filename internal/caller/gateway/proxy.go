package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const longestHostName = 253

func (g *Gateway) serveProxy(w http.ResponseWriter, r *http.Request, phase wire.Phase) {
	host := strings.ToLower(r.URL.Hostname())
	port, err := strconv.Atoi(r.URL.Port())
	if err != nil {
		port = 80
	}
	if len(host) > longestHostName || r.Method != http.MethodConnect && r.URL.Scheme != "http" {
		http.Error(w, "not a request that a proxy takes", http.StatusBadRequest)
		return
	}
	seen := g.Canary.Scanner()
	_, _ = fmt.Fprint(seen, r.URL, r.Header)
	watch := canaryWatch{g, host, seen}
	watch.report()

	contact := report.Contact{Host: host, Port: port, Phase: string(phase)}
	refuse := func(reason string) {
		contact.Refused = true
		g.recordContact(contact)
		if r.Method != http.MethodConnect {
			_, _ = io.Copy(watch, io.LimitReader(r.Body, 1<<20))
		}
		http.Error(w, "dsh-test refused this connection: "+reason, http.StatusForbidden)
	}
	if phase != wire.Installing && !scenario.AllowsHost(g.Allowed, host) {
		refuse(host + " is not in allow.network")
		return
	}
	serve := g.forward
	if r.Method == http.MethodConnect {
		serve = g.tunnel
	}
	err = serve(w, r, watch, func() { g.recordContact(contact) })
	if errors.Is(err, egress.ErrPrivate) {
		refuse(err.Error())
	} else if err != nil {
		g.recordContact(contact)
		http.Error(w, "dsh-test could not reach "+host, http.StatusBadGateway)
	}
}

// tunnel and forward return an error only when they have not answered.
func (g *Gateway) tunnel(w http.ResponseWriter, r *http.Request, watch io.Writer, opened func()) error {
	remote, err := g.Guard.Dial(r.Context(), r.URL.Host)
	if err != nil {
		return err
	}
	defer remote.Close()
	opened()
	local, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer local.Close()
	defer context.AfterFunc(r.Context(), func() { _ = remote.Close() })()
	_, _ = io.WriteString(local, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(remote, io.TeeReader(buffered, watch))
		_ = remote.Close()
	}()
	_, _ = io.Copy(local, remote)
	return nil
}

func (g *Gateway) forward(w http.ResponseWriter, r *http.Request, watch io.Writer, opened func()) error {
	proxy, addresses, err := g.Guard.Vet(r.Context(), r.URL)
	if err != nil {
		return err
	}
	opened()
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, DisableCompression: true,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if proxy != nil {
				return g.Guard.Connect(ctx, address)
			}
			return g.Guard.ConnectAny(ctx, addresses)
		},
	}
	r.Body = io.NopCloser(io.TeeReader(r.Body, watch))
	(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorLog: log.New(io.Discard, "", 0)}).ServeHTTP(w, r)
	return nil
}

// canaryWatch looks for the canary in what is sent to one host.
type canaryWatch struct {
	gateway *Gateway
	host    string
	seen    *canary.Scanner
}

func (c canaryWatch) Write(data []byte) (int, error) {
	defer c.report()
	return c.seen.Write(data)
}

func (c canaryWatch) report() {
	if c.seen.Found {
		c.gateway.record(func(t *wire.Traffic) { t.CanarySentTo = c.host })
	}
}
