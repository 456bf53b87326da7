package page

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	maxPanes           = 40
	maxFirstRunSteps   = 10
	maxScreenshots     = 6
	maxScreenshotBytes = 2 << 20
	// expectPatience is how long, in all, the tour waits for what browser.expect still misses at its end.
	expectPatience = 5 * time.Second
)

// tour is the sequence of steps through the page.
type tour struct {
	tab         *tab
	clock       *clock
	request     Request
	host        *entry
	seen        facts.Page
	screenshots []Screenshot
	// shots starts the names of the screenshots.
	shots string
	// step completes "while ...".
	step  string
	loads int
	panes int
	// waitUntil ends all waiting for requests, so that a page that polls cannot use up the visit's time.
	waitUntil time.Duration
	// messages counts the WebSocket messages whose answers have been waited for.
	messages int
}

func (t *tour) load(ctx context.Context, address string) error {
	t.step = "loading"
	loaded, err := chromedp.Call(ctx, cdppage.Navigate, cdppage.NavigateParams{URL: address})
	t.seen.Unreachable = loaded.ErrorText
	return err
}

func (t *tour) walk(ctx context.Context) error {
	t.step, t.panes = "loading its plugins", 0
	if err := run(ctx, "setSubject", t.request.PackageName); err != nil {
		return err
	}
	mounted, err := call[bool](ctx, "awaitBoot")
	if err != nil {
		return err
	}
	// A client may add panes while the tour waits, so it looks for them again after that.
	steps := []func(context.Context) error{t.watchExpectations, t.openSessions, t.visitPanes, t.awaitExpectations, t.visitPanes, t.leavePanes, t.observe, t.smoke}
	if !mounted {
		steps = []func(context.Context) error{func(ctx context.Context) error { return t.stopAt(ctx, "failed") }, t.observe}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) watchExpectations(ctx context.Context) error {
	if len(t.request.Expect.Expect) == 0 {
		return nil
	}
	return run(ctx, "watchExpectations", t.request.Expect.Expect)
}

func (t *tour) openSessions(ctx context.Context) error {
	t.step = "opening a session"
	err := run(ctx, "openNewSession", t.request.Workspace)
	if refusal, ok := errors.AsType[*chromedp.ExceptionError](err); ok {
		t.seen.SessionProblem = thrownFrom(refusal.ExceptionDetails).Message
	} else if err != nil {
		return err
	}
	if err := t.dismissFirstRun(ctx); err != nil {
		return err
	}
	if err := t.photograph(ctx, "home"); err != nil || t.seen.SessionProblem != "" {
		return err
	}
	if opened, err := call[bool](ctx, "openUsedSession"); err != nil || !opened {
		return err
	}
	return t.stopAt(ctx, "session")
}

func (t *tour) dismissFirstRun(ctx context.Context) error {
	for range maxFirstRunSteps {
		if err := t.settle(ctx); err != nil {
			return err
		}
		if wasOpen, err := call[bool](ctx, "finishFirstRunStep"); err != nil || !wasOpen {
			return err
		}
	}
	return nil
}

func (t *tour) visitPanes(ctx context.Context) error {
	for ; t.panes < maxPanes; t.panes++ {
		t.step = "opening the plugin's panes"
		name, err := call[string](ctx, "openNextPane")
		if err != nil || name == "" {
			return err
		}
		t.step = fmt.Sprintf("showing the pane %.60q", name)
		if err := t.stopAt(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) leavePanes(ctx context.Context) error {
	if t.panes == 0 {
		return nil
	}
	t.step = "closing the plugin's panes"
	return run(ctx, "leavePanes")
}

// awaitExpectations gives what is still missing time to appear: where the tour is, and then in each earlier pane.
func (t *tour) awaitExpectations(ctx context.Context) error {
	if len(t.request.Expect.Expect) == 0 {
		return nil
	}
	t.step = "looking for what browser.expect describes"
	share := min(expectPatience, t.request.Timeout/4) / time.Duration(max(t.panes, 1))
	for pane := t.panes - 2; ; pane-- {
		if done, err := t.await(ctx, "awaitExpectations", share); err != nil || done || pane < 0 {
			return err
		}
		if err := run(ctx, "reopenPane", pane); err != nil {
			return err
		}
	}
}

// await calls a function that waits in the page for a given span, until it succeeds or the clock has reached the limit.
func (t *tour) await(ctx context.Context, function string, limit time.Duration) (done bool, err error) {
	patience, cancel := t.clock.withTimeout(ctx, limit)
	defer cancel()
	for {
		if done, err = call[bool](ctx, function, (2 * tick).Milliseconds()); done || err != nil || patience.Err() != nil {
			return done, err
		}
	}
}

func (t *tour) smoke(ctx context.Context) error {
	smoke := t.request.Expect.Smoke
	if smoke == nil {
		return nil
	}
	if smoke.Path != "/" {
		address, err := t.host.resolve(smoke.Path)
		if err != nil {
			return nil //nolint:nilerr // Judge reports that the element was never added.
		}
		t.step = "loading browser.smoke.path"
		_, err = chromedp.Run(ctx, chromedp.Navigate(address.String()))
		if _, unreachable := errors.AsType[*chromedp.LoadError](err); unreachable {
			return nil
		} else if err != nil {
			return err
		}
	}
	t.step = "waiting for the turn status"
	if err := run(ctx, "addTurnStatus", smoke.ExpectedText); err != nil {
		return err
	}
	if _, err := t.await(ctx, "awaitTurnStatus", smoke.Timeout.Duration()); err != nil {
		return err
	}
	text, err := call[string](ctx, "takeTurnStatus")
	if err == nil {
		t.seen.SmokeText = new(words.Cut(text, maxMessage))
	}
	return err
}

func (t *tour) stopAt(ctx context.Context, name string) error {
	if err := t.settle(ctx); err != nil {
		return err
	}
	return t.photograph(ctx, name)
}

var unsafeInName = lazyRegexp(`[^a-z0-9]+`)

func (t *tour) photograph(ctx context.Context, name string) error {
	if len(t.screenshots) == maxScreenshots {
		return nil
	}
	png, err := screenshot(ctx)
	if err != nil || len(png) > maxScreenshotBytes {
		return err
	}
	slug := fmt.Sprintf("%s-%d-%.40s", t.shots, len(t.screenshots)+1, unsafeInName().ReplaceAllString(strings.ToLower(name), "-"))
	t.screenshots = append(t.screenshots, Screenshot{Name: strings.TrimRight(slug, "-") + ".png", PNG: png})
	return nil
}
