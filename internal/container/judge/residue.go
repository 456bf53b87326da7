package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	maxResidueEntries = 200
	maxGlobsInAFix    = 20
)

// Residue judges what is on disk once the plugin is removed. What the baseline leaves there is scaffolding.
var Residue = define("residue", func(p *Pass, files facts.Files) {
	if p.role != facts.Subject || !p.observes("filesystem") {
		return
	}
	d := p.diskOf(files)
	findings := p.changedPatches(d)
	byRoot := map[string][]leftover{}
	for _, left := range d.leftovers() {
		open := keep(left.leaves, func(e facts.Entry) bool { return !covered(e.Name, p.Scenario.Allow.Residue) })
		p.listResidue(left, len(open) == 0)
		if config, ok := find(open, func(e facts.Entry) bool { return e.HostConfig }); ok {
			findings = append(findings, p.configChanged(config.Name, d.writerOf(config).Origin))
		} else if root, _, _ := strings.Cut(left.top.Name, "/"); len(open) > 0 {
			byRoot[root] = append(byRoot[root], leftover{left.top, open})
		}
	}
	for _, root := range scenario.ResidueRoots {
		// A host that crashed never ran the plugin's disposers, so its temp files are a consequence, not a cause.
		afterCrash := root == "tmp" && files.Unclean && p.stage != report.Recover && !allAtInstall(byRoot[root])
		if len(byRoot[root]) > 0 && !afterCrash {
			findings = append(findings, p.residueFinding(root, byRoot[root], d))
		}
	}
	p.verify(report.Assertion{ID: "uninstall.filesystem.residue", Message: "nothing undeclared outlives the plugin"}, findings...)
})

func (p *Pass) changedPatches(d disk) []report.Finding {
	var before map[string]string
	for _, other := range p.baseline() {
		if patches := last[facts.Files](other).Patches; patches != nil {
			before = patches
		}
	}
	var findings []report.Finding
	for _, name := range slices.Sorted(maps.Keys(d.Patches)) {
		if before[name] != d.Patches[name] && !covered(name, p.Scenario.Allow.Residue) {
			findings = append(findings, p.configChanged(name, d.writerOf(d.byName[name]).Origin))
		}
	}
	return findings
}

func (p *Pass) configChanged(name string, writer *facts.Origin) report.Finding {
	return report.HostConfigChanged.Errorf("The plugin changed %s, which belongs to the user and outlives the plugin.", name).At(p.at(writer))
}

// listResidue adds a leftover to the report, where names that differ only in an id share one entry.
func (p *Pass) listResidue(left leftover, allowed bool) {
	entry := report.Residue{Path: left.top.Name, Glob: left.glob(), Phase: "boot", Allowed: allowed}
	if left.top.AtInstall {
		entry.Phase = "install"
	}
	entry.Files = len(keep(left.leaves, func(e facts.Entry) bool { return !e.Dir }))
	list := &p.details.Residue
	if same := slices.IndexFunc(*list, func(r report.Residue) bool { return r.Glob == entry.Glob && r.Allowed == allowed }); same >= 0 {
		(*list)[same].Files += entry.Files
	} else if len(*list) < maxResidueEntries {
		*list = append(*list, entry)
	}
}

func allAtInstall(undeclared []leftover) bool {
	return !slices.ContainsFunc(undeclared, func(left leftover) bool { return !left.top.AtInstall })
}

func (p *Pass) residueFinding(root string, undeclared []leftover, d disk) report.Finding {
	var names, globs []string
	byOldVersion, byGuess := true, true
	for _, left := range undeclared {
		globs = append(globs, left.glob())
		for _, leaf := range left.leaves {
			names, byOldVersion, byGuess = append(names, leaf.Name), byOldVersion && leaf.ByOldVersion, byGuess && leaf.ByGuess
		}
	}
	first, when := undeclared[0].leaves[0], "while the host ran"
	if allAtInstall(undeclared) {
		when = "by the install"
	}
	message := fmt.Sprintf("The plugin leaves %s behind, written %s.", words.List(names, 3), when)
	finding, advice := report.ResidueLeft.Errorf("%s", message), "Delete it when the plugin is disposed, or keep it under the DSH home."
	switch {
	case root == "dsh-home":
		finding, advice = p.failsIfRequired("filesystem", report.DataKept.Errorf("%s", message)), "If it is not the user's data, delete it when the plugin is disposed."
	case byOldVersion:
		return report.OldVersionBroken.Warnf("The old version %s leaves %s behind.", p.runs[facts.OldVersion].plugin.ID(), words.List(names, 3))
	case first.InDefaultHome:
		advice = "Users can move the DSH home: ask for it with `ctx.dshHomePath(...)`."
	}
	if byGuess {
		finding = asWarning(finding)
	}
	return finding.WithFix("%s To keep it, add to dsh-testkit.yaml:\nallow:\n  residue:%s", advice, globLines(sortedSet(globs))).At(p.at(d.writerOf(first).Origin))
}

func globLines(globs []string) string {
	var lines strings.Builder
	for _, glob := range globs[:min(len(globs), maxGlobsInAFix)] {
		fmt.Fprintf(&lines, "\n    - '%s'", strings.ReplaceAll(glob, "'", "''"))
	}
	if len(globs) > maxGlobsInAFix {
		fmt.Fprintf(&lines, "\n    # and %d more; one directory of the plugin's own needs only one line", len(globs)-maxGlobsInAFix)
	}
	return lines.String()
}
