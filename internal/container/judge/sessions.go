package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Sessions judges whether the sessions that earlier boots saved still open.
var Sessions = defineUnder("sessions", "sessions", func(p *Pass, seen facts.Sessions) {
	isRefused := func(s facts.OpenedSession) bool { return s.Refusal != nil }
	refused, anyRefused := find(seen.Opened, isRefused)
	claim := "saved sessions open " + seen.When
	switch {
	case anyRefused && refused.By == facts.Companions:
		p.skip(unavailable, "the sessions of the companions alone do not open: %v", refused.Refusal)
	case anyRefused && slices.ContainsFunc(last[facts.Sessions](p.run).Opened, isRefused): // reported after the update
	case anyRefused:
		p.verifyCheck(claim, p.sessionFailure(refused.Refusal, seen.When))
	case slices.ContainsFunc(seen.Opened, func(s facts.OpenedSession) bool { return s.By != facts.Companions }):
		p.verifyCheck(claim)
	case p.stage != report.Update && p.mode("turn") == scenario.Off:
		p.skip(unavailable, "checks.turn is off, so there was no session to open")
	case p.stage != report.Update && (p.gaps["turn"] != gap{} || last[facts.Call](p.run).Rerouted()):
		p.skip(unavailable, "no agent turn completed, so there was no session to open")
	default: // whatever stopped the turn has been reported
		p.skip(notApplicable, "no agent turn completed, so there was no session to open")
	}
})

func (p *Pass) sessionFailure(refusal facts.Refusal, when string) report.Finding {
	cause, _ := p.quote(refusal)
	finding := report.SessionUnreadable.Errorf("A session saved with the plugin no longer opens %s: %s.", when, cause)
	if known := refusal[0].Cause; known.Kind == facts.EventUnknown {
		return finding.At(p.atName(known.Name))
	}
	return finding
}
