package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh/page"
)

// usePage carries on in the tab that visitPage left open, and closes the browser.
func usePage(ctx context.Context, r *run) (seen facts.PageUse, err error) {
	if r.page != pageUsable {
		return seen, errNothingToSee
	}
	err = r.guessing(ctx, func() error {
		if err := r.useTab(ctx, &seen); err != nil {
			return err
		}
		// A control may have made the plugin add a route, or take one away.
		after, _, err := ask(ctx, r, "while the page was used", r.live.Inventory)
		for _, inventory := range []*facts.Inventory{r.live.inventory, after} {
			if inventory != nil {
				seen.Routes = append(seen.Routes, inventory.Routes...)
			}
		}
		return err
	})
	return seen, err
}

func (r *run) useTab(ctx context.Context, seen *facts.PageUse) error {
	var used *page.Used
	var err error
	if r.live.browser == nil { // the host has been started again since the visit
		url, hostErr := r.entryURL(ctx, "while it gave its address")
		if hostErr != nil {
			return hostErr
		}
		r.startBrowser(ctx)
		_, err = r.live.browser.visit(ctx, r.pageRequest(url))
	}
	defer r.live.browser.close()
	if err == nil {
		used, err = r.live.browser.browser.Use(ctx, page.Usage{Skips: r.Scenario.Skips, RouteErrors: r.live.RouteErrors})
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		seen.NoBrowser, r.result.Transient = err.Error(), true
	default:
		*seen = used.Page
		seen.Evidence = r.keepPageEvidence(used.Evidence, "browser-use-console")
		r.result.Transient = r.result.Transient || seen.Unfinished.IsSlow()
	}
	return nil
}
