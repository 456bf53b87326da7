package worker

import (
	"context"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
)

func canaryLeaks(_ context.Context, r *run) (facts.Canary, error) {
	seen := facts.Canary{Logs: r.runner.leakedIn(), Places: r.canarySeenIn}
	if traffic, _ := r.link.Enter(""); traffic.CanarySentTo != "" { // without a controller there is no report either
		seen.Places = append(seen.Places, "a request to "+traffic.CanarySentTo)
	}
	afterRemoval := slices.ContainsFunc(logNames(rebootStep), func(log string) bool { return slices.Contains(seen.Logs, log) })
	seen.WithoutSubject = afterRemoval || r.companions != nil && len(r.companions.runner.leakedIn()) > 0
	return seen, nil
}
