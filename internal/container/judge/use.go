package judge

import (
	"reflect"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// A plugin whose every tool has the same fault needs no more findings than this.
const mostGuessFindings = 20

// Use judges the first round of guesses. The control guesses one tool of the host's, which shows that guesses arrive.
var Use = defineUnder("use", "use", func(p *Pass, uses facts.Uses) {
	if p.role == facts.Control {
		if len(uses) > 0 && !uses[0].Worked() {
			p.skip(lapsed, "a guessed call of %s does not reach it", uses[0].Name)
		}
		return
	}
	for _, use := range uses {
		p.countUse(use.Kind, use.Name, use.Why)
	}
	p.noteWorkingCalls(uses)
	p.verifyCheck("nothing that the plugin offers fails in a way that a guess cannot explain", firstOfEach(uses, p.guessFailure)...)
})

// UseAgain judges a later round. What worked before and fails now owes that to no guess.
var UseAgain = defineUnder("use", "use-again", func(p *Pass, again facts.UsesAgain) {
	p.verify(report.Assertion{ID: "check.use-again", Message: "what the plugin offers still works after " + again.After}, firstOfEach(again.Uses, func(use facts.Use) report.Finding {
		before := keep(last[facts.Uses](p.run), func(u facts.Use) bool { return u.Kind == use.Kind && u.Name == use.Name })
		if slices.ContainsFunc(before, func(u facts.Use) bool { return p.guessFailure(u).Code != "" }) {
			return report.Finding{}
		}
		use.FreeText = use.FreeText && !slices.ContainsFunc(use.Failures, raisedByEngine)
		finding := p.guessFailure(use)
		if finding.Code == "" && len(use.Failures) > 0 && alwaysWorked(before, use.Input) {
			cause, at := p.quote(use.Failures)
			finding = p.aboutGuess(report.UseDoubtful.Warnf("%s fails: %s.", describeUse(use), cause).At(at), use)
		}
		finding.Message = "After " + again.After + ", and not before: " + finding.Message
		return finding
	})...)
})

func alwaysWorked(uses facts.Uses, input any) bool {
	same := keep(uses, func(use facts.Use) bool { return reflect.DeepEqual(use.Input, input) })
	return len(same) > 1 && !slices.ContainsFunc(same, func(use facts.Use) bool { return !use.Worked() })
}

// firstOfEach gives each offer its first error or, without one, its first warning.
func firstOfEach(uses facts.Uses, judge func(facts.Use) report.Finding) []report.Finding {
	var findings []report.Finding
	index := map[string]int{}
	for _, use := range uses {
		finding, key := judge(use), string(use.Kind)+" "+use.Name
		switch at, known := index[key]; {
		case finding.Code == "":
		case !known:
			index[key], findings = len(findings), append(findings, finding)
		case isError(finding) && !isError(findings[at]):
			findings[at] = finding
		}
	}
	report.SortFindings(findings)
	return findings[:min(len(findings), mostGuessFindings)]
}

// noteWorkingCalls keeps, for `init`, the first call of each tool where it worked and changed nothing around it.
func (p *Pass) noteWorkingCalls(uses facts.Uses) {
	tried := map[string]bool{}
	for _, use := range keep(uses, func(u facts.Use) bool { return u.Kind == facts.KindTool }) {
		if !tried[use.Name] && use.Worked() && !use.HadEffects {
			p.details.WorkingCalls = append(p.details.WorkingCalls, report.Call{Tool: use.Name, Arguments: use.Input})
		}
		tried[use.Name] = true
	}
}

// ruleOutGuesses keeps made-up input away from a real machine and, unless the scenario insists, from real services.
func (a *Attempt) ruleOutGuesses() {
	switch {
	case !a.Isolated:
		a.gaps["use"] = gap{unavailable, "nothing is guessed under the local runner"}
	case len(a.Scenario.Allow.Network) > 0 && a.mode("use") != scenario.Required:
		a.gaps["use"] = gap{unavailable, "nothing is guessed while allow.network is open, unless checks.use is required"}
	}
}
