package worker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	maxResidueEntries = 200
	maxGlobsInAFix    = 20
)

// undeclared is the residue under one root that the scenario does not cover.
type undeclared struct {
	leaves, globs []string
	atInstall     bool
	// fromOldVersion stays true while nothing in it was touched after the update.
	fromOldVersion bool
}

// judgeResidue looks at what is left once the plugin is removed.
func (l *lifecycle) judgeResidue() {
	now := l.snapshot()
	l.scanForCanary(now)
	if !l.observes("filesystem") {
		return
	}
	findings := l.changedConfig(l.control.Patches, l.host.PatchDigests())
	touched := map[string]bool{}
	for _, name := range now.ChangedSince(l.files.ofOldVersion) {
		touched[name] = true
	}
	byRoot := map[string]*undeclared{}
	for _, leftover := range now.Leftovers(l.isScaffolding) {
		leftover.Leaves = slices.DeleteFunc(leftover.Leaves, l.isSomeoneElses)
		if len(leftover.Leaves) == 0 {
			continue
		}
		open := slices.DeleteFunc(slices.Clone(leftover.Leaves), func(name string) bool { return observe.Covered(name, l.Scenario.Allow.Residue) })
		entry := l.listResidue(leftover, now, len(open) == 0)
		if config := slices.IndexFunc(open, isHostConfig); config >= 0 {
			findings = append(findings, l.configChanged(open[config]))
		} else if len(open) > 0 {
			root, _, _ := strings.Cut(leftover.Top, "/")
			u := cmp.Or(byRoot[root], &undeclared{fromOldVersion: true, atInstall: true})
			byRoot[root] = u
			u.leaves, u.globs = append(u.leaves, open...), append(u.globs, entry.Glob)
			u.atInstall = u.atInstall && entry.Phase == "install"
			u.fromOldVersion = u.fromOldVersion && !slices.ContainsFunc(open, func(name string) bool { return touched[name] })
		}
	}
	for _, root := range scenario.ResidueRoots {
		// A host that crashed never ran the plugin's disposers, so its temp files are a consequence, not a cause.
		if u := byRoot[root]; u != nil && (root != "tmp" || !l.files.unclean || l.refused || u.atInstall) {
			findings = append(findings, l.residueFinding(root, u))
		}
	}
	l.verify(report.Assertion{ID: "uninstall.filesystem.residue", Message: "nothing undeclared outlives the plugin"}, findings...)
}

func isHostConfig(name string) bool {
	inside, ok := strings.CutPrefix(name, inDSHHome)
	return ok && dsh.IsHostConfig(inside)
}

func (l *lifecycle) isSomeoneElses(name string) bool {
	write := l.writerOf(name)
	return write.ByHost || write.Origin != nil && write.Origin.Owner != l.subject.Name
}

// listResidue adds a leftover to the report, where names that differ only in an id share one entry.
func (l *lifecycle) listResidue(leftover observe.Leftover, now observe.Snapshot, allowed bool) report.Residue {
	entry := report.Residue{Path: leftover.Top, Glob: l.pattern(leftover.Top), Phase: "boot", Allowed: allowed}
	if leftover.IsDir {
		entry.Glob += "/**"
	}
	if l.files.afterInstall.Has(leftover.Top) && !l.files.ofOldVersion.Has(leftover.Top) {
		entry.Phase = "install"
	}
	for _, leaf := range leftover.Leaves {
		if !now[leaf].Type.IsDir() {
			entry.Files++
		}
	}
	list := &l.report.Residue
	if same := slices.IndexFunc(*list, func(r report.Residue) bool { return r.Glob == entry.Glob && r.Allowed == allowed }); same >= 0 {
		(*list)[same].Files += entry.Files
	} else if len(*list) < maxResidueEntries {
		*list = append(*list, entry)
	}
	return entry
}

func (l *lifecycle) residueFinding(root string, u *undeclared) report.Finding {
	code, advice := report.ResidueLeft, "Delete it when the plugin is disposed, or keep it under the DSH home."
	switch {
	case root == "dsh-home":
		code, advice = report.DataKept, "If it is not the user's data, delete it when the plugin is disposed."
	case strings.HasPrefix(u.leaves[0], "home/.dsh"):
		advice = "Users can move the DSH home: use `ctx.dshHomePath(...)` or DSH_HOME instead of ~/.dsh."
	}
	when := map[bool]string{true: "by the install", false: "while the host ran"}[u.atInstall]
	finding := code.Errorf("The plugin leaves %s behind, written %s.", words.List(u.leaves, 3), when)
	if u.fromOldVersion && root != "dsh-home" {
		return report.OldVersionBroken.Warnf("The old version %s leaves %s behind.", l.old.ID(), words.List(u.leaves, 3))
	}
	if root == "dsh-home" && l.mode("filesystem") != scenario.Required {
		finding.Severity = report.Warning
	}
	slices.Sort(u.globs)
	globs := slices.Compact(u.globs)
	var lines strings.Builder
	for _, glob := range globs[:min(len(globs), maxGlobsInAFix)] {
		fmt.Fprintf(&lines, "\n    - '%s'", strings.ReplaceAll(glob, "'", "''"))
	}
	if len(globs) > maxGlobsInAFix {
		fmt.Fprintf(&lines, "\n    # and %d more; one directory of the plugin's own needs only one line", len(globs)-maxGlobsInAFix)
	}
	return finding.WithFix("%s To keep it, add to dsh-testkit.yaml:\nallow:\n  residue:%s", advice, &lines).At(l.trial.At(l.writerOf(u.leaves[0]).Origin))
}

func (l *lifecycle) scanForCanary(now observe.Snapshot) {
	const enough = 10
	if l.mode("canary") == scenario.Off {
		return
	}
	for _, name := range now.ChangedSince(l.files.ofOldVersion) {
		if now[name].Type.IsRegular() && len(l.seen.canaryPlaces) < enough && l.runner.canary.InFile(l.watched.Path(name)) && !l.isSomeoneElses(name) {
			l.seen.canaryPlaces = append(l.seen.canaryPlaces, name)
		}
	}
}
