// Package gateway is a container's only way out: a registry for its package managers and a proxy for everything else.
package gateway

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/org/dsh-testkit/internal/caller/egress"
	"github.com/org/dsh-testkit/internal/caller/registry"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const maxContacts = 200

// Config says what one leg may reach.
type Config struct {
	Registry *registry.Client
	Guard    egress.Guard
	// Allowed is allow.network: the hosts that stay reachable while the host runs.
	Allowed []string
	Canary  canary.Canary
}

// Gateway serves one leg. It starts in the installing phase.
type Gateway struct {
	Config
	parent context.Context

	mu       sync.Mutex
	phase    wire.Phase
	lifetime context.Context // of everything that was opened in this phase
	end      context.CancelFunc
	traffic  wire.Traffic
	waiting  int
	diskErr  error
}

// New returns a gateway whose connections end with ctx.
func New(ctx context.Context, config Config) *Gateway {
	g := &Gateway{Config: config, parent: ctx, phase: wire.Installing}
	g.lifetime, g.end = context.WithCancel(ctx)
	return g
}

// Enter implements wire.Gateway. A change of phase closes every open tunnel, and no phase follows Ended.
func (g *Gateway) Enter(phase wire.Phase) wire.Traffic {
	g.mu.Lock()
	defer g.mu.Unlock()
	if phase != "" && phase != g.phase && g.phase != wire.Ended {
		g.end()
		g.phase = phase
		g.lifetime, g.end = context.WithCancel(g.parent)
	}
	traffic := g.traffic
	traffic.Contacts, traffic.Waiting = slices.Clone(traffic.Contacts), g.waiting > 0
	g.traffic.Fault = ""
	return traffic
}

// LocalError returns a failure of the controller's own machine, such as a full disk, that a package manager saw as the registry's.
func (g *Gateway) LocalError() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.diskErr
}

// ServeConn implements wire.Gateway.
func (g *Gateway) ServeConn(conn net.Conn) {
	listener := &singleListener{closed: make(chan struct{})}
	listener.conn = &closeNotifier{Conn: conn, notify: sync.OnceFunc(func() { close(listener.closed) })}
	server := &http.Server{Handler: g, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	_ = server.Serve(listener) // it ends when the connection does
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	phase, lifetime := g.phase, g.lifetime
	g.mu.Unlock()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(lifetime, cancel)()
	switch r = r.WithContext(ctx); {
	case phase == wire.Ended:
		http.Error(w, "the run has ended", http.StatusForbidden)
	case r.Method == http.MethodConnect || r.URL.IsAbs():
		g.serveProxy(w, r, phase)
	case phase == wire.Installing:
		g.serveRegistry(w, r)
	default:
		http.Error(w, "the registry is closed while the host runs", http.StatusForbidden)
	}
}

func (g *Gateway) record(change func(*wire.Traffic)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change(&g.traffic)
}

func (g *Gateway) recordContact(contact report.Contact) {
	g.record(func(t *wire.Traffic) {
		// Refusals have room of their own, so that a flood of other contacts cannot hide one.
		room := maxContacts
		if contact.Refused && contact.Phase == string(wire.Running) {
			room *= 2
		}
		if len(t.Contacts) < room && !slices.Contains(t.Contacts, contact) {
			t.Contacts = append(t.Contacts, contact)
		}
	})
}

// singleListener lets an http.Server serve one connection that is already open.
type singleListener struct {
	conn     net.Conn
	accepted bool
	closed   chan struct{}
}

func (l *singleListener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.closed
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *singleListener) Close() error   { return nil }
func (l *singleListener) Addr() net.Addr { return l.conn.LocalAddr() }

type closeNotifier struct {
	net.Conn
	notify func()
}

func (c *closeNotifier) Close() error {
	defer c.notify()
	return c.Conn.Close()
}
