package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// A sound page needs seconds, whatever bootMs says of the host.
const shortestVisit = 10 * time.Second

// pageState is how far a run has got with the page.
type pageState int

const (
	pageUnvisited pageState = iota
	// pageUsable: it was up, and its tab has been left open for usePage.
	pageUsable
	pageDone
)

// hasBrowser reports whether this leg was given Chromium, and with it a control of the page.
func (a *attempt) hasBrowser() bool { return slices.Contains(a.Layers, wire.Browser) }

func (r *run) wantsPage() bool {
	return r.plugin().Bundle.HasClient || r.Scenario.Browser.Declared() || r.Scenario.Checks.Browser == scenario.Required
}

func visitPage(ctx context.Context, r *run) (facts.Page, error) {
	if !r.wantsPage() {
		return facts.Page{NoClient: true}, nil
	}
	r.page = pageDone
	defer func() {
		if r.page != pageUsable {
			r.live.browser.close()
		}
	}()
	switch url, err := r.entryURL(ctx, "while it gave its address"); {
	case err != nil || url == "":
		return facts.Page{NoServer: err == nil}, err
	case !r.hasBrowser() && r.Missing[wire.Browser] == "":
		r.result.Needs = wire.Browser
		return facts.Page{}, nil
	case r.live.browser == nil:
		return facts.Page{NoBrowser: cmp.Or(r.Missing[wire.Browser], "Chromium is not in the image")}, nil
	default:
		return r.visit(ctx, url)
	}
}

func (r *run) visit(ctx context.Context, url string) (facts.Page, error) {
	// Much of the page is drawn only for a session with messages. The turn is judged later, in its own stage.
	if r.role == facts.Subject && r.judge.Wants(judge.Turn.Name) {
		if _, err := turn(ctx, r); err != nil {
			return facts.Page{}, err
		}
	}
	visit, visitErr := r.live.browser.visit(ctx, r.pageRequest(url))
	if _, err := r.entryURL(ctx, "while the page was open"); err != nil {
		return facts.Page{}, err
	}
	if visitErr != nil {
		r.result.Transient = true
		return facts.Page{NoBrowser: "Chromium does not run here: " + visitErr.Error()}, nil
	}
	seen := visit.Page
	seen.Evidence = r.keepPageEvidence(visit.Evidence, "browser-console")
	r.result.Transient = r.result.Transient || seen.Unfinished.IsSlow()
	isActive := !r.plugin().Bundle.HasClient || seen.Client(r.plugin().Name).State == facts.Active
	if seen.StayedUp() && isActive && r.judge.Wants(judge.PageUse.Name) {
		r.page = pageUsable
	}
	return seen, nil
}

func (r *run) pageRequest(url string) page.Request {
	return page.Request{
		EntryURL: url, PackageName: r.plugin().Name, Workspace: r.watched["workspace"], Expect: r.Scenario.Browser,
		Timeout: max(r.Scenario.Timeouts.Boot.Duration(), shortestVisit), HostHasTimer: r.live.HasShortTimer,
	}
}

func (r *run) keepPageEvidence(evidence page.Evidence, log string) (names []string) {
	keep := func(name string, content []byte) {
		names = append(names, name)
		r.runner.save(name, content)
	}
	keep("logs/"+log+".log", evidence.Console)
	for _, screenshot := range evidence.Screenshots {
		keep("evidence/"+screenshot.Name, screenshot.PNG)
	}
	r.scanForCanary("the page's console", evidence.Console)
	return names
}
