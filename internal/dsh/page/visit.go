package page

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/chromedp"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// maxWrapUp is the most that is kept back from a visit's time limit to examine a page that has not settled.
const maxWrapUp = 3 * time.Second

// Request describes a visit.
type Request struct {
	// EntryURL is the host's web root. On newer hosts its query holds the launch token.
	EntryURL string
	// PackageName is the plugin whose panes are visited.
	PackageName string
	// Workspace is the directory of the session that the visit opens.
	Workspace string
	Expect    scenario.Browser
	// Timeout bounds the visit. The wait of Expect.Smoke comes on top.
	Timeout time.Duration
}

// Visit is the facts of a visit, and its evidence.
type Visit struct {
	Page        facts.Page
	Screenshots []Screenshot
	// Console is the page's log: bounded and without the launch token, but not yet sanitised.
	Console []byte
}

// Screenshot is a picture of the page, under a name that is safe for a file.
type Screenshot struct {
	Name string
	PNG  []byte
}

// Visit loads the page, opens a session and each pane that the plugin fills, and returns what it saw.
// Whatever the page does is a fact; an error means that ctx ended or that the browser is at fault.
func (b *Browser) Visit(ctx context.Context, r Request) (*Visit, error) {
	host, err := parseEntry(r.EntryURL)
	if err != nil {
		return nil, err
	}
	t, err := b.takeTab(ctx)
	if err != nil {
		return nil, err
	}
	// Closing waits for the page, which may be stuck.
	defer func() { go t.close() }()

	wrapUp := min(r.Timeout/4, maxWrapUp)
	deadline := time.Now().Add(r.Timeout - wrapUp)
	if smoke := r.Expect.Smoke; smoke != nil {
		deadline = deadline.Add(smoke.Timeout.Duration())
	}
	tour := &tour{tab: t, request: r, host: host}
	touring, cancel := t.bounded(ctx, deadline)
	defer cancel()
	if err := tour.complete(touring); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := t.pingBrowser(); err != nil {
			return nil, fmt.Errorf("lost Chromium while %s: %w", tour.step, err)
		}
		tour.examine(ctx, wrapUp)
	}

	text, uncaught := t.console.contents()
	tour.seen.Uncaught, tour.seen.Unanswered = uncaught, slices.Sorted(maps.Keys(t.traffic.abandoned))
	seen, err := withoutSecrets(tour.seen, host)
	Interpret(&seen)
	return &Visit{Page: seen, Screenshots: tour.screenshots, Console: []byte(host.Conceal(text))}, err
}

// complete makes the tour, and begins again when the page reloads under it.
func (t *tour) complete(ctx context.Context) error {
	const maxLoads = 3
	err := t.load(ctx, t.request.EntryURL)
	if err != nil || t.seen.Unreachable != "" {
		return err
	}
	for t.loads = 1; ; t.loads++ {
		t.seen, t.screenshots = facts.Page{}, nil
		if err = t.walk(ctx); err == nil || ctx.Err() != nil || t.loads == maxLoads {
			return err
		}
	}
}

// examine gathers what it still can from a page that stopped the tour. Each part is best effort.
func (t *tour) examine(ctx context.Context, limit time.Duration) {
	unfinished := &facts.Unfinished{Step: t.step, Limit: scenario.Milliseconds((t.request.Timeout - limit).Milliseconds()), Crashed: t.tab.hasCrashed(), Loads: t.loads}
	t.seen.Unfinished = unfinished
	ctx, cancel := t.tab.bounded(ctx, time.Now().Add(limit*9/10))
	defer cancel()

	prompt, cancelPrompt := context.WithTimeout(ctx, limit/4)
	defer cancelPrompt()
	if err := run(prompt, "nextFrame"); errors.Is(err, context.DeadlineExceeded) {
		if stack := t.tab.stall.interrupt(ctx); stack != "" {
			unfinished.Busy = &facts.Thrown{Stack: stack}
		}
	}
	_ = t.observe(ctx)
	if unfinished.Busy != nil {
		_ = send(ctx, debugger.Resume, debugger.ResumeParams{TerminateOnResume: new(true)})
	}
	_ = t.photograph(ctx, "stuck")
}

// observe asks for no promise, since a paused page would never settle it.
func (t *tour) observe(ctx context.Context) error {
	subject, err := json.Marshal(t.request.PackageName)
	if err != nil {
		return err
	}
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[jsontext.Value](fmt.Sprintf("__dshTestkit.observe(%s)", subject)))
	if err == nil {
		t.seen.Screen = facts.Screen{}
		err = json.Unmarshal(seen, &t.seen.Screen, facts.Encoding)
	}
	return err
}

// withoutSecrets copies the facts, since any string in them may quote the page's address.
func withoutSecrets(seen facts.Page, host *entry) (facts.Page, error) {
	var clean facts.Page
	encoded, err := json.Marshal(seen, facts.Encoding)
	if err != nil {
		return clean, err
	}
	err = json.Unmarshal([]byte(host.Conceal(string(encoded))), &clean, facts.Encoding)
	return clean, err
}
