package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Toggle judges what was left while the plugin was switched off, and whether it came back.
var Toggle = defineUnder("toggle", "toggle", func(p *Pass, toggle facts.Toggle) {
	const claim = "the plugin switches off without leaks, and on again"
	switch {
	case len(toggle.Switched) == 0:
		p.skip(notApplicable, "the plugin has no active row to switch")
		return
	case toggle.Refusal != nil:
		p.verifyCheck(claim, report.ToggleFailed.Errorf("Switching the plugin off and on fails: %v.", toggle.Refusal))
	case len(toggle.OffFailures) > 0:
		cause, at := p.quote(toggle.OffFailures)
		p.verifyCheck(claim, report.ToggleFailed.Errorf("The plugin cannot be switched off: %s.", cause).At(at))
	case len(p.active(toggle.RowsWhileOff)) >= len(toggle.Switched):
		p.skip(lapsed, "the plugin's rows stay active when they are disabled")
		return
	default:
		p.verifyCheck(claim, p.withComeback(toggle, p.whileOff(toggle))...)
	}
	p.mention("switched off and on")
})

func (p *Pass) whileOff(toggle facts.Toggle) []report.Finding {
	findings := p.leaks(toggle.Left)
	if cause, at := p.quote(toggle.Logged); at.File != "" {
		findings = append(findings, report.ToggleFailed.Warnf("The host logs an error of the plugin's while it switches it off: %s.", cause).
			WithFix("Let every disposer finish: what follows the error in it does not run.").At(at))
	}
	// A service of a host row that the patch enabled stays too, but it has a row.
	for _, name := range p.ownServices(keep(toggle.ServicesWhileOff, func(s facts.Service) bool { return s.Row == "" })) {
		if slices.Contains(p.details.Inventory.Services, name) {
			findings = append(findings, report.ToggleLeak.Errorf("The service %q is still provided after the plugin is switched off.", name).
				WithFix("Provide it on the plugin's own ctx, not on ctx.root.").At(p.atName(name)))
		}
	}
	return findings
}

// withComeback adds a failure to start again: to the leak that explains it, where there is one.
func (p *Pass) withComeback(toggle facts.Toggle, findings []report.Finding) []report.Finding {
	failures := toggle.OnFailures
	for _, child := range toggle.FailedChildren {
		if !slices.ContainsFunc(p.inventory.FailedChildren, child.Same) {
			failures = append(failures, child.Failures...)
		}
	}
	if len(failures) == 0 && len(p.active(toggle.Rows)) >= len(toggle.Switched) {
		return findings
	}
	for _, row := range keep(toggle.Rows, p.owns) {
		failures = append(failures, row.Failures...)
	}
	cause, at := p.quote(failures)
	if leak := slices.IndexFunc(findings, isError); leak >= 0 {
		findings[leak].Message += " Switching it on again fails: " + cause + "."
		return findings
	}
	return append(findings, p.afterGuesses(report.ToggleFailed.Errorf("The plugin does not come back after it is switched off and on: %s.", cause).At(at), failures))
}
