package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Turn judges an agent turn that calls a built-in tool. A plugin may deny that tool; it may not throw.
var Turn = defineUnder("turn", "turn", func(p *Pass, turn facts.Call) {
	const claim = "an agent turn calls a built-in tool and completes"
	switch {
	case turn.Rerouted():
		p.skip(unavailable, "a plugin sends turns to a real model, which needs a key")
	case !turn.Smooth():
		p.verifyCheck(claim, p.turnFailure("An agent turn", turn))
	case p.role == facts.Control && (!turn.Answered || turn.IsError):
		p.skip(lapsed, "its built-in tool %s does not answer", turn.Tool)
	default:
		p.report(p.swallowedErrors(turn)...)
		p.verifyCheck(claim)
		p.mention("an agent turn")
	}
})

// turnFailure explains a turn that did not go smoothly.
func (p *Pass) turnFailure(what string, turn facts.Call) report.Finding {
	failures := slices.Concat(turn.Thrown, turn.EndingFailures)
	switch {
	case turn.Refusal != nil:
		if finding, ok := p.explain(turn.Refusal); ok && finding.Code == report.NameTaken {
			return finding
		}
		what, failures = "Starting an agent and its turn", turn.Refusal
	case turn.Completed():
		what, failures = "The built-in tool "+turn.Tool, append(failures, facts.Failure{Message: turn.Text})
	default:
		failures = append(failures, facts.Failure{Message: "it ended as " + cmp.Or(turn.Ending, "never started")})
	}
	cause, at := p.quote(failures)
	if finding, ok := p.secondCopy(at, strings.ToLower(what[:1])+what[1:]+" fails: "+cause); ok {
		return finding
	}
	message := fmt.Sprintf("%s fails with %s installed: %s.", what, p.plugin.Name, cause)
	// A hook that returns the wrong thing makes the host's own code throw.
	if hook, ok := find(turn.Hooks, func(h facts.Hook) bool { return h.InTurn && p.isOwn(&h.Origin) }); ok && at.File == "" {
		message, at = message+" The plugin hooks "+hook.Event+".", p.at(&hook.Origin)
	}
	return report.TurnFailed.Errorf("%s", message).At(at)
}

// swallowedErrors reports the plugin's listeners that failed in a turn that went on: as errors where they never work.
// The host names only the event, so one that a companion also listens to is left alone.
func (p *Pass) swallowedErrors(turn facts.Call) []report.Finding {
	var findings []report.Finding
	for _, failure := range turn.Swallowed {
		hooks := keep(turn.Hooks, func(h facts.Hook) bool { return h.Event == failure.Event })
		if p.failedListeners[failure.Event] || len(hooks) == 0 || slices.ContainsFunc(hooks, func(h facts.Hook) bool { return !p.isOwn(&h.Origin) }) {
			continue
		}
		finding := report.ListenerFailed.Warnf("A listener of %s fails during an agent turn: %s.", failure.Event, failure.Message)
		if hooks[0].Dispatched > 1 && hooks[0].Failed >= hooks[0].Dispatched {
			finding = report.ListenerFailed.Errorf("A listener of %s fails on every event: %s.", failure.Event, failure.Message)
		}
		p.failedListeners[failure.Event] = true
		findings = append(findings, finding.At(p.at(&hooks[0].Origin)))
	}
	return findings
}
