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
	// maxSettleRounds ends the wait for a page that answers each response with another request.
	maxSettleRounds = 4
	// expectPatience is how long, in all, the tour waits for what browser.expect still misses at its end.
	expectPatience = 5 * time.Second
)

// tour is the sequence of steps through the page.
type tour struct {
	tab         *tab
	request     Request
	host        *entry
	seen        facts.Page
	screenshots []Screenshot
	// step completes "while ...".
	step  string
	loads int
	panes int
	// waitUntil ends all waiting for requests, so that a page that polls cannot use up the visit's time.
	waitUntil time.Time
}

func (t *tour) load(ctx context.Context, address string) error {
	t.step = "loading"
	loaded, err := chromedp.Call(ctx, cdppage.Navigate, cdppage.NavigateParams{URL: address})
	t.seen.Unreachable = loaded.ErrorText
	return err
}

func (t *tour) walk(ctx context.Context) error {
	t.step, t.panes = "loading its plugins", 0
	mounted, err := call[bool](ctx, "awaitBoot")
	if err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	t.waitUntil = time.Now().Add(time.Until(deadline) / 2)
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
	if opened, err := call[bool](ctx, "openUsedSession", t.request.PackageName); err != nil || !opened {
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
		name, err := call[string](ctx, "openNextPane", t.request.PackageName)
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
	deadline, _ := ctx.Deadline()
	share := min(expectPatience, time.Until(deadline)/2) / time.Duration(max(t.panes, 1))
	for pane := t.panes - 2; ; pane-- {
		if done, err := call[bool](ctx, "awaitExpectations", share.Milliseconds()); err != nil || done || pane < 0 {
			return err
		}
		if err := run(ctx, "reopenPane", pane); err != nil {
			return err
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
	text, err := call[string](ctx, "runSmoke", smoke.ExpectedText, smoke.Timeout)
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

// settle returns once the page has drawn the answers to its requests and has made no new ones.
func (t *tour) settle(ctx context.Context) error {
	// One stop leaves most of the time to those after it.
	patience, cancel := context.WithTimeout(ctx, time.Until(t.waitUntil)/3)
	defer cancel()
	for range maxSettleRounds {
		before := t.tab.traffic.drain(patience)
		if err := run(ctx, "nextFrame"); err != nil || t.tab.traffic.count() == before {
			return err
		}
	}
	return nil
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
	slug := fmt.Sprintf("page-%d-%.40s", len(t.screenshots)+1, unsafeInName().ReplaceAllString(strings.ToLower(name), "-"))
	t.screenshots = append(t.screenshots, Screenshot{Name: strings.TrimRight(slug, "-") + ".png", PNG: png})
	return nil
}
