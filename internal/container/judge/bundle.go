package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Resolve describes the source.
var Resolve = define("resolve", func(p *Pass, seen facts.Sources) {
	p.summarize("%s source %s", seen.Subject.Kind, seen.Subject.Input)
})

// Host stands for a host that is prepared, and has passed its control.
var Host = define("host", func(p *Pass, _ struct{}) {
	p.summarize("DSH %s, prepared and checked with a no-op bundle", p.HostVersion)
})

// Bundles judges how the run's packages were packed, and reads each for what would make the host certain to fail.
var Bundles = define("bundles", func(p *Pass, plugins []*facts.Plugin) {
	p.plugins = plugins
	for _, plugin := range plugins {
		plugin.Read = func(file string) []byte { return p.read(plugin.Package, file) }
		if p.plugin = plugin; p.judgePacking() && p.judgeIdentity() {
			p.judgeBundle()
		}
		if p.result.Flow != Proceed {
			return
		}
	}
})

func (p *Pass) judgePacking() bool {
	plugin := p.plugin
	for _, finding := range PackingFindings(plugin.Package) {
		switch {
		case isError(finding):
			p.halt(finding)
		case finding.Code != report.GitNeedsBuild || !slices.Contains(p.Scenario.Allow.Builds, plugin.Name):
			p.report(finding)
		}
	}
	if p.result.Flow != Proceed {
		return false
	}
	subject := &p.details.Subject
	subject.PackageName, subject.PackageVersion, subject.SourceDigest = plugin.Name, plugin.Version, plugin.Digest
	subject.NodeRange, subject.HostRanges = string(plugin.NodeRange()), plugin.Bundle.Ranges
	if plugin.Commit != "" {
		subject.GitCommit = &plugin.Commit
	}
	p.summarize("%s", PackingSummary(plugin.Package))
	return true
}

// judgeIdentity checks that the old version is the subject's package, and that a companion is not.
func (p *Pass) judgeIdentity() bool {
	subject := p.runs[facts.Subject]
	switch {
	case p.role == facts.OldVersion && p.plugin.Name != subject.plugin.Name:
		p.halt(report.UpdateMismatch.Errorf("updateFrom is %s, which is another package than %s.", p.plugin.ID(), subject.plugin.Name).At(p.inScenario("subject.updateFrom")))
	case p.role == facts.OldVersion && p.onlyHostChanges():
	case p.role == facts.OldVersion:
		subject.details.Subject.UpdateFrom = p.plugin.Version
	case p.role == facts.Companions && p.plugin.Name == subject.plugin.Name:
		p.halt(report.InstallFailed.Errorf("It is the plugin under test itself."))
	}
	return p.result.Flow == Proceed
}

func (p *Pass) judgeBundle() {
	plugin := p.plugin
	if wanted := plugin.Bundle.Excluding; wanted != nil {
		p.report(report.PeerExcludesHost.Warnf("The %s excludes DSH %s; newer hosts skip such a bundle.", wanted, p.HostVersion).
			At(plugin.AtKey(wanted.Section, wanted.Name)))
	}
	if len(plugin.Bundle.Patches) == 0 {
		p.halt(report.NoBundle.Errorf("package.json has no dsh.bundle.patch, so %s would install and do nothing.", plugin.Name).At(plugin.AtKey("dsh")))
	} else if patch, absent := find(plugin.Bundle.Patches, func(file string) bool { return !plugin.Packed[file] }); absent {
		p.halt(notPacked(plugin, "dsh.bundle.patch names", patch, patch).At(plugin.AtKey("dsh", "patch")))
	}
}

// skippedBundle explains a host that did something to the plugin, where one of its ranges excludes that host.
func (p *Pass) skippedBundle(did string) (report.Finding, bool) {
	wanted := p.plugin.Bundle.Excluding
	if wanted == nil {
		return report.Finding{}, false
	}
	return report.BundleSkipped.Errorf("DSH %s %s, and the %s excludes that version.", p.HostVersion, did, wanted).
		At(p.plugin.AtKey(wanted.Section, wanted.Name)), true
}

func (p *Pass) markedManifest() report.Finding {
	return report.ManifestInvalid.Errorf("package.json starts with a byte-order mark, which npm accepts and the host does not.").
		WithFix("Save package.json as UTF-8 without a byte-order mark.").At(p.plugin.At("package.json", 1))
}
