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

// hasBrowser reports whether this leg was given Chromium, and with it a control of the page.
func (a *attempt) hasBrowser() bool { return slices.Contains(a.Layers, wire.Browser) }

func (r *run) wantsPage() bool {
	return r.plugin().Bundle.HasClient || r.Scenario.Browser.Declared() || r.Scenario.Checks.Browser == scenario.Required
}

func visitPage(ctx context.Context, r *run) (facts.Page, error) {
	if !r.wantsPage() {
		return facts.Page{NoClient: true}, nil
	}
	defer r.live.browser.close()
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
	visit, visitErr := r.live.browser.visit(ctx, page.Request{
		EntryURL: url, PackageName: r.plugin().Name, Workspace: r.watched["workspace"], Expect: r.Scenario.Browser,
		Timeout: max(r.Scenario.Timeouts.Boot.Duration(), shortestVisit),
	})
	if _, err := r.entryURL(ctx, "while the page was open"); err != nil {
		return facts.Page{}, err
	}
	if visitErr != nil {
		r.result.Transient = true
		return facts.Page{NoBrowser: "Chromium does not run here: " + visitErr.Error()}, nil
	}
	seen := visit.Page
	keep := func(name string, content []byte) {
		seen.Evidence = append(seen.Evidence, name)
		r.runner.save(name, content)
	}
	keep("logs/browser-console.log", visit.Console)
	for _, screenshot := range visit.Screenshots {
		keep("evidence/"+screenshot.Name, screenshot.PNG)
	}
	r.scanForCanary("the page's console", visit.Console)
	return seen, nil
}
