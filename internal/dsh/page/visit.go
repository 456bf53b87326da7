package page

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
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
	// Timeout bounds the visit, not counting the time in which it waits for a core. The wait of Expect.Smoke comes on top.
	Timeout time.Duration
	// HostHasTimer reports whether a plugin in the host has work that is due within seconds.
	HostHasTimer func(context.Context) bool
}

// Visit is the facts of a visit, and its evidence.
type Visit struct {
	Page facts.Page
	Evidence
}

// Evidence is what is kept of the page.
type Evidence struct {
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
	defer b.clock.start()()
	t := &tour{tab: b.tab, clock: b.clock, request: r, host: host, shots: "page", waitUntil: r.Timeout * 2 / 3}
	b.tour = t
	limit := r.Timeout
	if smoke := r.Expect.Smoke; smoke != nil {
		limit += smoke.Timeout.Duration()
	}
	if err := t.within(ctx, limit, t.complete); err != nil {
		return nil, err
	}
	t.seen.Uncaught, t.seen.Unanswered = t.tab.console.takeUncaught(), t.tab.traffic.takeUnanswered()
	seen, err := withoutSecrets(t.seen, host)
	Interpret(&seen)
	return &Visit{Page: seen, Evidence: t.evidence()}, err
}

func (t *tour) evidence() Evidence {
	return Evidence{Screenshots: t.screenshots, Console: []byte(t.host.Conceal(t.tab.console.takeLog()))}
}

// within runs steps under a time limit. If the page stops them, that is a fact; an error is the browser's or the context's.
func (t *tour) within(ctx context.Context, limit time.Duration, steps func(context.Context) error) error {
	wrapUp, start := min(t.request.Timeout/4, maxWrapUp), t.clock.now()
	open, cancel := t.tab.bounded(ctx)
	defer cancel()
	limited, cancel := t.clock.withTimeout(open, limit-wrapUp)
	defer cancel()
	err := steps(limited)
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := t.tab.pingBrowser(); err != nil {
		return fmt.Errorf("lost Chromium at the step %q: %w", t.step, err)
	}
	end := t.clock.now()
	t.seen.Unfinished = &facts.Unfinished{
		Step: t.step, Limit: scenario.Milliseconds((limit - wrapUp).Milliseconds()), Crashed: t.tab.hasCrashed(), Loads: t.loads,
		Starved: errors.Is(context.Cause(limited), errStarved), Working: end.idle-start.idle < (end.elapsed-start.elapsed)/2,
	}
	t.examine(open, wrapUp)
	return nil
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
	unfinished := t.seen.Unfinished
	ctx, cancel := t.clock.withTimeout(ctx, limit)
	defer cancel()

	prompt, cancelPrompt := t.clock.withTimeout(ctx, limit/4)
	defer cancelPrompt()
	if err := run(prompt, "nextFrame"); err != nil && errors.Is(context.Cause(prompt), errTimeUp) {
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

func (t *tour) observe(ctx context.Context) error {
	var screen facts.Screen
	err := t.read(ctx, "observe", &screen)
	if err == nil {
		t.seen.Screen = screen
	}
	return err
}

// read calls a function without asking for a promise, since a paused page would never settle it.
func (t *tour) read(ctx context.Context, function string, into any) error {
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[jsontext.Value]("__dshTestkit."+function+"()"))
	if err != nil {
		return err
	}
	return json.Unmarshal(seen, into, facts.Encoding)
}

// withoutSecrets copies the facts, since any string in them may quote the page's address.
func withoutSecrets[F any](seen F, host *entry) (clean F, err error) {
	encoded, err := json.Marshal(seen, facts.Encoding)
	if err != nil {
		return clean, err
	}
	err = json.Unmarshal([]byte(host.Conceal(string(encoded))), &clean, facts.Encoding)
	return clean, err
}
