package page

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/inspector"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// tab is one page and all that listens to it.
type tab struct {
	ctx     context.Context
	console *console
	traffic *traffic
	stall   *stall

	crashed     chan struct{}
	markCrashed func()
}

func newTab(clock *clock) *tab {
	t := &tab{console: &console{}, traffic: newTraffic(clock), stall: newStall(), crashed: make(chan struct{})}
	t.markCrashed = sync.OnceFunc(func() { close(t.crashed) })
	return t
}

// handle runs on the connection's reader, so it must not wait for a command.
func (t *tab) handle(event any) {
	t.console.handle(event)
	t.traffic.handle(event)
	t.stall.handle(event)
	switch event.(type) {
	case *inspector.EventTargetCrashed:
		t.markCrashed()
	case *cdppage.EventJavascriptDialogOpening:
		// An open alert stops the page. If it cannot be closed, the visit's time limit reports that.
		go send(t.ctx, cdppage.HandleJavaScriptDialog, cdppage.HandleJavaScriptDialogParams{Accept: true}) //nolint:errcheck // See above.
	}
}

// warmUp makes the renderer load its fonts and draw once.
const warmUp = `document.body.innerHTML = '<p style="font-family: system-ui, sans-serif">a <b>b</b> <code>c</code> <button>d</button>'; new Date().toLocaleString()`

func (t *tab) prepare() error {
	source, err := observerSource()
	if err != nil {
		return err
	}
	if err := chromedp.Do(t.ctx); err != nil {
		return err
	}
	err = errors.Join(
		// The library mirrors the DOM and the style sheets for its selectors, which slows the page and is not used here.
		send(t.ctx, css.Disable, cdp.Empty{}),
		send(t.ctx, dom.Disable, cdp.Empty{}),
		// A busy page cannot be attached to later. Inactive breakpoints keep `debugger` statements from stopping it.
		send(t.ctx, debugger.Enable, debugger.EnableParams{}),
		send(t.ctx, debugger.SetBreakpointsActive, debugger.SetBreakpointsActiveParams{Active: false}),
		send(t.ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: source}),
		send(t.ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: warmUp}),
	)
	if err != nil {
		return err
	}
	_, err = screenshot(t.ctx)
	return err
}

// bounded returns a context for commands to the tab. It ends with ctx, or when the page crashes.
func (t *tab) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	bounded, cancel := context.WithCancel(t.ctx)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-t.crashed:
		case <-bounded.Done():
		}
	}()
	return bounded, cancel
}

func (t *tab) hasCrashed() bool {
	select {
	case <-t.crashed:
		return true
	default:
		return false
	}
}

// pingBrowser tells a page that does not answer from a browser that does not.
func (t *tab) pingBrowser() error {
	ctx, cancel := context.WithTimeout(t.ctx, launchLimit)
	defer cancel()
	_, err := chromedp.CallBrowser(ctx, browser.GetVersion, cdp.Empty{})
	return err
}

func send[P, R any](ctx context.Context, command cdp.Command[P, R], params P) error {
	_, err := chromedp.Call(ctx, command, params)
	return err
}

// call runs a function of js/main.js and waits for its result.
func call[T any](ctx context.Context, function string, args ...any) (T, error) {
	encoded, err := json.Marshal(args, facts.Encoding)
	var result T
	if err != nil {
		return result, err
	}
	expression := fmt.Sprintf("(async () => (await __dshTestkit.%s(...%s)) ?? null)()", function, encoded)
	answer, err := chromedp.Run(ctx, chromedp.Evaluate[jsontext.Value](expression, chromedp.EvalAwaitPromise))
	if err == nil && len(answer) > 0 {
		err = json.Unmarshal(answer, &result, facts.Encoding)
	}
	return result, err
}

// run is call for a function without a result.
func run(ctx context.Context, function string, args ...any) error {
	_, err := call[any](ctx, function, args...)
	return err
}

func screenshot(ctx context.Context) ([]byte, error) {
	shot, err := chromedp.Call(ctx, cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{OptimizeForSpeed: new(true)})
	return shot.Data, err
}
