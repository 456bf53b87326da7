package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Installation judges, after the host has stopped, the changes to what only installs may change.
var Installation = define("installation", func(p *Pass, changed facts.Installation) {
	if p.role == facts.Control {
		return
	}
	written := keep(changed.Packages, func(change facts.Change) bool {
		_, isOwn := p.inPlugin(change.Name)
		return isOwn || len(p.companionNames()) == 0 // with companions a library may be theirs
	})
	var findings []report.Finding
	if len(written) > 0 {
		var names []string
		for _, change := range written {
			names = append(names, "node_modules/"+change.Name)
		}
		finding := report.PackageWritten.Errorf("The plugin wrote %s inside the installed package, where the next update deletes it.", words.List(names, 3))
		if !slices.ContainsFunc(written, func(change facts.Change) bool { return !change.ByGuess }) {
			finding = asWarning(finding)
		}
		findings = append(findings, finding.At(p.at(written[0].Origin)))
	}
	for _, change := range changed.Profile {
		byHost := change.Origin == nil && slices.Contains(last[facts.Installation](p.runs[facts.Control]).Profile, change) // as after an upgrade
		if !byHost && !covered(change.Name, p.Scenario.Allow.Residue) {
			findings = append(findings, p.configChanged(change.Name, change.Origin))
		}
	}
	p.verify(report.Assertion{ID: "files.installation", Message: "the running plugin left its package and the profile as they were installed"}, findings...)
})
