package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh/page"
)

func routes(ctx context.Context, r *run) (facts.Routes, error) {
	declared := r.Scenario.HTTP.Routes
	if len(declared) == 0 {
		return facts.Routes{}, errNothingToSee
	}
	url, err := r.entryURL(ctx, "while it gave its address")
	if err != nil || url == "" {
		return facts.Routes{NoServer: err == nil}, err
	}
	answers, err := page.RequestRoutes(ctx, url, declared, r.plugin().Version, r.Scenario.Timeouts.Boot.Duration())
	if err == nil {
		_, err = r.entryURL(ctx, "while a declared route was requested")
	}
	if err != nil || r.role != facts.Subject {
		return facts.Routes{}, err
	}
	seen := facts.Routes{Exchanges: answers.Exchanges, Evidence: "evidence/http.json"}
	r.runner.save(seen.Evidence, answers.Evidence)
	r.scanForCanary("the response of a declared route", answers.Raw)
	return seen, nil
}

// entryURL returns "" without a web server. Asked again, it tells a host that went down from a request that merely failed.
func (r *run) entryURL(ctx context.Context, doing string) (string, error) {
	url, _, err := ask(ctx, r, doing, r.live.EntryURL)
	return url, err
}
