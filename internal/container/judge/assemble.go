package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// profile is an assembled config, sorted into what is there anyway and what the plugin brings.
type profile struct {
	knownRows map[string]facts.ConfigRow
	// ownRows are those that the plugin inserts, and changedRows the keys of others' that it changes.
	ownRows     []facts.ConfigRow
	changedRows []string
}

// owns reports whether a row of the running host is one that the plugin inserted.
func (p *profile) owns(row facts.LiveRow) bool {
	return slices.ContainsFunc(p.ownRows, func(own facts.ConfigRow) bool { return own.ID == row.ID || own.ID == "" && own.Module == row.Name })
}

// ActiveRows lists the ids of a run's own rows that are running.
func (a *Attempt) ActiveRows(role facts.Role) []string {
	return a.runs[role].active(a.runs[role].inventory.Rows)
}

// DroppedRows lists those of a run's own rows that the host does not list.
func (a *Attempt) DroppedRows(role facts.Role, listed []facts.LiveRow) []facts.LiveRow {
	return a.runs[role].dropped(listed)
}

func (p *profile) dropped(listed []facts.LiveRow) (rows []facts.LiveRow) {
	for _, row := range p.ownRows {
		if row.ID != "" && !slices.ContainsFunc(listed, func(live facts.LiveRow) bool { return live.ID == row.ID }) {
			rows = append(rows, facts.LiveRow{ID: row.ID, Name: row.Module, State: facts.Absent})
		}
	}
	return rows
}

func (p *profile) active(rows []facts.LiveRow) []string {
	var ids []string
	for _, row := range rows {
		if p.owns(row) && row.Active() {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// Assemble judges the plugin's patch by the config that the host makes of it.
var Assemble = define("assemble", func(p *Pass, config facts.Config) {
	if config.Failure != nil {
		p.halt(p.patchFailure(config.Failure))
		return
	}
	keys, duplicates := p.sortRows(config)
	p.listAdditions()
	if p.role != facts.Subject {
		return
	}
	ignored := p.ignoredEntries(config.Ignored, keys)
	isEmpty := len(p.ownRows)+len(p.changedRows)+len(duplicates) == 0
	fatal, isSkipped := p.skippedBundle("left the plugin's rows out")
	if len(duplicates) > 0 {
		fatal = p.nameTaken(facts.KindRow, duplicates[0]).At(p.atRow(duplicates[0]))
	}
	if isEmpty && !isSkipped {
		p.report(p.emptyPatch(ignored))
	} else {
		p.report(ignored...)
	}
	if (len(duplicates) > 0 || isEmpty && isSkipped) && !p.Scenario.ExpectsBootFailure() {
		p.halt(fatal)
		return
	}
	p.expectNames(facts.KindRow, "config.row.", p.Scenario.Expect.Rows, keys, p.details.Inventory.Rows)
	for _, id := range slices.Sorted(maps.Keys(p.Scenario.Config)) {
		if !slices.Contains(keys, id) {
			p.report(report.ExpectationUnmet.Errorf("The scenario's config sets the row %q, which the profile does not have.", id).
				WithFix("Did you mean %q?", suggest.Nearest(id, keys)).At(p.inScenario("config.%s", id)))
		}
	}
	p.summarize("the profile has %d rows, %d of them the plugin's", len(keys), len(p.ownRows))
})

// sortRows fills in the run's profile. It returns the keys of all rows, and the ids that occur twice.
func (p *Pass) sortRows(config facts.Config) (keys, duplicates []string) {
	p.profile = profile{knownRows: p.baselineRows(config)}
	for _, row := range config.Rows {
		switch known, isKnown := p.knownRows[row.Key()]; {
		case row.ID != "" && slices.Contains(keys, row.ID):
			duplicates = append(duplicates, row.ID)
		case !isKnown:
			p.ownRows = append(p.ownRows, row)
		case known.Digest != row.Digest:
			p.changedRows = append(p.changedRows, row.Key())
		}
		keys = append(keys, row.Key())
	}
	return keys, duplicates
}

func (p *Pass) ignoredEntries(entries []facts.IgnoredEntry, keys []string) []report.Finding {
	var findings []report.Finding
	for _, entry := range keep(entries, func(e facts.IgnoredEntry) bool { return e.Bundle == p.plugin.Name }) {
		finding := report.PatchIgnored.Warnf("The host skipped an entry of the patch: %s.", entry.Reason).At(p.atRow(entry.ID))
		if near := suggest.Close(entry.ID, keys); entry.ID != "" && near != "" && near != entry.ID {
			finding = finding.WithFix("Did you mean the row %q? A new row belongs under `insert`.", near)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (p *Pass) emptyPatch(ignored []report.Finding) report.Finding {
	message := fmt.Sprintf("The patch adds no row and changes none in the %s profile, so the plugin does nothing.", p.Scenario.Profile)
	if len(ignored) > 0 {
		return report.PatchEmpty.Errorf("%s %s", message, ignored[0].Message).At(ignored[0].Position())
	}
	return report.PatchEmpty.Errorf("%s", message).At(p.atRow(""))
}

func (p *Pass) patchFailure(failure *facts.PatchFailure) report.Finding {
	plugin := p.plugin
	switch {
	case plugin.ManifestHasMark:
		return p.markedManifest()
	case failure.ListRefused:
		return report.PatchInvalid.Errorf("dsh.bundle.patch is a list, and DSH %s takes only one path.", p.HostVersion).
			WithFix("Name one patch file, or test on a host that takes a list.").At(plugin.AtKey("dsh", "patch"))
	case failure.Line == 0:
		return report.PatchInvalid.Errorf("The host cannot assemble the profile with %s: %s.", failure.Patch, failure.Reason).At(plugin.At(failure.Patch, 1))
	}
	finding := report.PatchInvalid.Errorf("%s is not valid YAML: %s.", failure.Patch, failure.Reason).At(plugin.At(failure.Patch, failure.Line))
	if lines := strings.Split(string(plugin.Read(failure.Patch)), "\n"); failure.Line <= len(lines) {
		if key, value, found := strings.Cut(strings.TrimSpace(lines[failure.Line-1]), ": @"); found {
			return finding.WithFix("A value that starts with @ needs quotes:\n%s: '@%s'", key, value)
		}
	}
	return finding
}
