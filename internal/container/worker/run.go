package worker

import (
	"context"
	"encoding/json/v2"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// run is the trip through the host of the control, the companions, the old version or the subject.
type run struct {
	*attempt
	role    facts.Role
	sources []wire.Source
	plugins []*facts.Plugin
	// onEarlierHost marks the run before a host upgrade, which has a judge of its own.
	onEarlierHost bool
	judge         *judge.Attempt
	// runner keeps this run's logs apart from the others'.
	runner *runner
	page   pageState
	// failed says that a step has halted since the host last started.
	failed bool
	// canarySeenIn lists the results and responses that held the canary.
	canarySeenIn []string
	// repeatable holds the first guess for each offer that neither hangs nor ends the host.
	repeatable facts.Uses
	functions  []facts.Function
	// turnsWorked is about the first boot. unsetsHome is for the restart.
	turnsWorked, unsetsHome bool
}

func (a *attempt) newRun(role facts.Role, sources ...wire.Source) *run {
	commands := &runner{link: a.link, limit: a.Scenario.Timeouts.Install, canary: canary.New(a.Canary)}
	return &run{attempt: a, role: role, sources: sources, runner: commands}
}

// plugin returns the run's package, or the last of the companions.
func (r *run) plugin() *facts.Plugin { return r.plugins[len(r.plugins)-1] }

// dsh returns the host, with its commands charged to this run.
func (r *run) dsh() *dsh.Host {
	host := r.hostInUse()
	host.Runner = r.runner
	return host
}

// named tells apart the logs of a step that more than one run takes.
func (r *run) named(step string) string {
	if r == r.old {
		return step + "-old"
	}
	return step + map[facts.Role]string{facts.Companions: "-with"}[r.role]
}

// takeAll takes the steps until one halts. It stops a host that has failed, or that has no more to do.
func (r *run) takeAll(ctx context.Context, all steps, keepHost bool) judge.Flow {
	flow := judge.Proceed
	for _, s := range all {
		if flow = r.take(ctx, s); flow != judge.Proceed {
			break
		}
	}
	r.failed = flow != judge.Proceed
	switch {
	case r.live == nil || keepHost && !r.failed:
	case !r.live.hasPlugins: // nothing is observed after such a boot, so it need not stop gracefully
		r.discardHosts()
	default:
		for _, s := range stopping {
			r.take(ctx, s)
		}
	}
	return flow
}

// scanForCanary notes a place, other than a log or a file, where the canary is.
func (r *run) scanForCanary(place string, content any) {
	text, isText := content.([]byte)
	if !isText {
		text, _ = json.Marshal(content, facts.Encoding) // it came from JSON
	}
	if r.runner.canary.In(text) && !slices.Contains(r.canarySeenIn, place) {
		r.canarySeenIn = append(r.canarySeenIn, place)
	}
}
