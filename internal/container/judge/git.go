package judge

import (
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// GitInstall judges a README's instruction to install from Git. pnpm builds such a package only with one of a few scripts.
var GitInstall = define("git-install", func(p *Pass, seen facts.GitInstall) {
	plugin := p.plugin
	builds := plugin.Scripts["prepare"] != "" || len(seen.Uncommitted) > 0 && plugin.Scripts["prepack"]+plugin.Scripts["prepublish"]+plugin.Scripts["postinstall"] != ""
	isExplained := slices.Contains(p.Scenario.Allow.Builds, plugin.Name) || buildConsent.Match(plugin.Read(seen.Readme))
	var findings []report.Finding
	switch at := plugin.At(seen.Readme, seen.Line); {
	case !builds && len(seen.Uncommitted) > 0:
		findings = append(findings, report.GitInstallBroken.Errorf("%s tells users to install %s, but Git does not hold %s, and no install script builds the package.",
			seen.Readme, seen.Spec, words.List(sortedSet(seen.Uncommitted), 3)).At(at))
	case builds && !isExplained && plugin.Source.Kind != wire.Git: // packing has said so of a Git source
		findings = append(findings, report.GitNeedsBuild.Warnf("%s tells users to install %s, which runs a build that pnpm blocks by default.", seen.Readme, seen.Spec).At(at))
	}
	p.verify(report.Assertion{ID: "package.git-install", Message: "Git has what the README's install needs"}, findings...)
})

var buildConsent = regexp.MustCompile(`allowBuilds|onlyBuiltDependencies|approve-builds|allow-build`)
