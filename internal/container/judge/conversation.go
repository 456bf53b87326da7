package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Conversation judges the turns that follow the first. Each counts only where it works without the plugin.
var Conversation = defineUnder("turn", "conversation", func(p *Pass, seen facts.Conversation) {
	if p.role != facts.Subject {
		return
	}
	var findings []report.Finding
	var untested []string
	for _, turn := range seen.Turns {
		switch {
		case p.failsAnyway(turn.What):
			untested = append(untested, turn.What+" does not work without the plugin either, and is not judged.")
		case turn.Call.Smooth() || turn.Call.Rerouted() || turn.Call.Declined():
			p.report(p.swallowedErrors(turn.Call)...)
		case len(findings) == 0: // later turns may only be suffering from this one
			findings = append(findings, p.turnFailure(turn.What, turn.Call))
		}
	}
	if ids := keep(seen.RepeatedIDs, p.isNewID); len(ids) > 0 {
		findings = append(findings, report.MessageIDRepeated.Errorf("Two messages of one session have the id %q, so the page cannot show its history.", ids[0]).At(p.atName(ids[0])))
	}
	p.observes("turn", untested...)
	p.verify(report.Assertion{ID: "check.conversation", Message: "more turns, a second session, a compaction and each preset work"}, findings...)
	p.mention(words.Count(len(seen.Turns)-len(untested), "more turn"))
})

func (p *Pass) failsAnyway(what string) bool {
	return p.inBaseline(func(other *run) bool {
		return slices.ContainsFunc(last[facts.Conversation](other).Turns, func(t facts.NamedTurn) bool { return t.What == what && !t.Call.Smooth() })
	})
}

func (p *Pass) isNewID(id string) bool {
	return !p.inBaseline(func(other *run) bool { return slices.Contains(last[facts.Conversation](other).RepeatedIDs, id) })
}
