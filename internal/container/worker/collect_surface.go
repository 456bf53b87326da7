package worker

import (
	"context"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// surface asks the host once the plugin is out of it, since a host that the plugin breaks could not answer.
func surface(ctx context.Context, r *run) (facts.Surface, error) {
	if !r.ComparesHosts {
		return facts.Surface{}, errNothingToSee
	}
	var mentions dsh.Mentions
	if err := archive.EachScript(r.plugin().Tarball, mentions.Scan); err != nil {
		return facts.Surface{}, err
	}
	offered, refusal, err := ask(ctx, r, "while it listed its API", func(ctx context.Context) ([]report.HostAPI, error) { return r.live.Surface(ctx, &mentions) })
	if err != nil { // the plugin is gone, so this is never its fault
		refusal = facts.Refusal{{Message: err.Error()}}
	}
	return facts.Surface{Offered: offered, Refusal: refusal}, nil
}
