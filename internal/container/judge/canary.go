package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Canary judges where the planted secret turned up.
var Canary = define("canary", func(p *Pass, seen facts.Canary) {
	if p.role != facts.Subject || p.details.Subject.PackageName == "" || !p.observes("canary") {
		return
	}
	if seen.WithoutSubject {
		p.disclose("canary", gap{unavailable, "a companion prints the canary by itself"})
		return
	}
	places, d := slices.Concat(seen.Logs, seen.Places), p.diskOf(last[facts.Files](p.run))
	for _, entry := range d.Entries {
		if entry.HoldsCanary && !d.isSomeoneElses(entry) {
			places = append(places, entry.Name)
		}
	}
	var findings []report.Finding
	if len(places) > 0 {
		finding := report.CanaryLeaked.Errorf("The canary, a secret in the variable %s, turned up in %s.", canary.Variable, words.List(places, 4))
		finding.Evidence = seen.Logs
		findings = append(findings, finding.At(p.plugin.AtText(p.plugin.Entry(), canary.Variable, "process.env)", "process.env }", "process.env")))
	}
	p.verify(report.Assertion{ID: "canary.log-leak", Message: "the canary did not leak"}, findings...)
})
