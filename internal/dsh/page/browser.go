// Package page looks at a running host from the outside: its web page in Chromium, and its routes over HTTP.
//
// The scripts under js/ run in the page. Like this package, they only report.
package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/org/dsh-testkit/internal/container/process"
)

// launchLimit is generous because several legs may start their browsers at once on two cores.
const launchLimit = 90 * time.Second

// StartFunc starts argv, sends its standard error to the writer, and returns a func that kills the whole process
// group and waits for it.
type StartFunc func(argv []string, stderr io.Writer) (stop func(), err error)

// Browser is a running Chromium. It has one tab, for one visit.
type Browser struct {
	ctx   context.Context
	close func()
	clock *clock
	tab   *tab
	// tour is the visit, once it has been made.
	tour *tour
}

// Launch starts Chromium and readies a tab, so that a visit pays only for the page. ctx bounds the launch alone.
func Launch(ctx context.Context, executable, profileDir string, start StartFunc) (*Browser, error) {
	ctx, cancel := context.WithTimeout(ctx, launchLimit)
	defer cancel()
	output := &startupOutput{address: make(chan string, 1)}
	stop, err := start(commandLine(executable, profileDir), output)
	if err != nil {
		return nil, fmt.Errorf("start Chromium: %w", err)
	}
	var address string
	select {
	case address = <-output.address:
	case <-ctx.Done():
	}
	if address == "" {
		stop()
		return nil, fmt.Errorf("start Chromium: %w; its last output was %q", cmp.Or(ctx.Err(), errors.New("it failed")), output.lastLine())
	}

	allocator, disconnect := remote.NewAllocator(context.WithoutCancel(ctx), address)
	// Killing is faster than asking, and nothing in the profile is worth keeping.
	b := &Browser{ctx: allocator, clock: newClock(process.SampleActivity), close: sync.OnceFunc(func() { stop(); disconnect() })}
	if b.tab, err = b.openTab(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close ends Chromium. It may be called more than once.
func (b *Browser) Close() { b.close() }

func (b *Browser) openTab(ctx context.Context) (*tab, error) {
	t := newTab(b.clock)
	// The library would otherwise log to the worker's standard error.
	quiet := func(string, ...any) {}
	t.ctx, _ = chromedp.NewContext(b.ctx, chromedp.WithListener(t.handle), chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	defer context.AfterFunc(ctx, b.Close)()
	if err := t.prepare(); err != nil {
		return nil, fmt.Errorf("open a tab in Chromium: %w", err)
	}
	return t, nil
}
