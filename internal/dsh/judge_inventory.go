package dsh

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// CheckRows fails a host that is up without one of the plugin's rows, or without one that runs in the baseline.
// Newer hosts only warn about such a row.
func (t *Trial) CheckRows(rows []LiveRow, i *Instance) error {
	own, others := splitBy(rows, t.Owns)
	for _, row := range t.Rows {
		if !slices.ContainsFunc(own, func(live LiveRow) bool { return live.ID == row.ID || row.ID == "" }) {
			own = append(own, LiveRow{ID: row.ID, Name: row.Module, State: -1})
		}
	}
	for _, row := range slices.Concat(own, others) {
		_, inBaseline := t.Baseline.Rows[row.ID]
		if !row.Disabled && !row.Active() && !t.Baseline.Broken[row.ID] && (inBaseline || t.Owns(row)) {
			return t.inactive(row, i)
		}
	}
	allOff := len(own) > 0 && !slices.ContainsFunc(own, LiveRow.Active)
	if excluded := t.excludingPeers(t.Plugin); allOff && len(excluded) > 0 {
		return report.BundleSkipped.Errorf("DSH %s disabled the plugin's rows, and the peer range of %s excludes that version.", t.Version, excluded[0]).
			At(t.Plugin.AtKey("peerDependencies", excluded[0]))
	}
	return nil
}

func (t *Trial) inactive(row LiveRow, i *Instance) report.Finding {
	if len(row.WaitsFor) > 0 {
		return t.serviceMissing(row)
	}
	notes := i.Notes()
	var failures []Failure
	for _, failed := range notes.failedRows {
		if failed.Row == row.ID {
			failures = append(failures, failed.Failures...)
		}
	}
	if len(failures) == 0 { // a row that cannot be imported never gets as far as failing
		for line := range strings.Lines(i.Output().Stderr) {
			if strings.Contains(line, row.Name) {
				failures = append(failures, Failure{Message: strings.TrimSpace(line), Wrappers: []string{"loader entry " + row.ID + " (" + row.Name + "):"}})
			}
		}
	}
	if finding, ok := t.explain(failures, notes); ok {
		return finding
	}
	cause, at := t.quote(failures)
	return report.BootFailed.Errorf("The host is up, but the row %q did not become active: %s.", row.ID, cause).At(cmp.Or(at, t.atRow(row.ID)))
}

// CheckInventory finds what fails without stopping the host.
func (t *Trial) CheckInventory(inventory *Inventory, notes Notes) []report.Finding {
	var findings []report.Finding
	for _, child := range inventory.FailedChildren {
		if t.Baseline.Broken[child.key()] {
			continue
		}
		if known, ok := t.explain(child.Failures, notes); ok && known.Code == report.NameTaken {
			findings = append(findings, known)
			continue
		}
		cause, at := t.quote(child.Failures)
		findings = append(findings, report.ChildFailed.Errorf("A ctx.inject callback or child plugin of the row %q threw, and the host printed nothing: %s.", child.Row, cause).At(at))
	}
	if len(inventory.ToolsFailures) > 0 && !t.Baseline.Broken[toolListing] {
		cause, _ := t.quote(inventory.ToolsFailures)
		findings = append(findings, report.ToolSchemaInvalid.Errorf("The host cannot list its tools with the plugin: %s.", cause))
	}
	for _, tool := range inventory.Tools {
		if tool.Origin == nil || tool.Origin.Owner != t.Plugin.Name {
			continue
		}
		if tool.Shadowed {
			findings = append(findings, report.ToolShadowed.Errorf("The host gives agents a tool %q of its own, which hides the one of %s.", tool.Name, t.Plugin.Name).At(t.At(tool.Origin)))
		} else if flaw := unsendable(tool); flaw != "" {
			findings = append(findings, report.ToolUnsendable.Warnf("The tool %q has %s, over which DeepSeek's API refuses every turn.", tool.Name, flaw).At(t.At(tool.Origin)))
		}
	}
	return findings
}

var sendableName = regexp.MustCompile(`^[\w-]{1,64}$`)

// unsendable names what a real model's API would refuse. No run can observe that, so it only warns.
func unsendable(tool Tool) string {
	if !sendableName.MatchString(tool.Name) {
		return "a name that is no function name"
	}
	if schema, _ := tool.Parameters.(map[string]any); schema["type"] != "object" {
		return "parameters whose root is not of the type object"
	}
	return ""
}

// toolListing marks, in a baseline, a host whose tools the probe cannot list.
const toolListing = "\x00tools"

// CanListTools reports whether the probe could list the tools in the control.
func (b *Baseline) CanListTools() bool { return !b.Broken[toolListing] }

// Added lists what the plugin has added to the host. Before a boot there is no inventory, and only rows are known.
func (t *Trial) Added(inventory *Inventory) report.Inventory {
	inventory = cmp.Or(inventory, &Inventory{})
	added := report.Inventory{ChangedRows: t.ChangedRows, Services: t.ownServices(inventory.Services, inventory.Rows)}
	for _, row := range t.Rows {
		added.Rows = append(added.Rows, row.Key())
	}
	for _, row := range inventory.Rows {
		if row.Disabled && t.Owns(row) {
			added.DisabledRows = append(added.DisabledRows, row.ID)
		}
	}
	for _, tool := range inventory.Tools {
		_, known := t.Baseline.Owners["tool "+tool.Name]
		if tool.Origin == nil && !known || tool.Origin != nil && tool.Origin.Owner == t.Plugin.Name {
			added.Tools = append(added.Tools, report.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	for _, route := range inventory.Routes {
		if route.Origin.Owner == t.Plugin.Name {
			added.Routes = append(added.Routes, route.Name)
		}
	}
	added.Routes = sortedSet(added.Routes)
	slices.SortFunc(added.Tools, func(a, b report.Tool) int { return strings.Compare(a.Name, b.Name) })
	return added
}

func (t *Trial) ownServices(services []Service, rows []LiveRow) []string {
	var names []string
	for _, service := range services {
		_, known := t.Baseline.Owners["service "+service.Name]
		if !known || slices.ContainsFunc(rows, func(row LiveRow) bool { return row.ID == service.Row && t.Owns(row) }) {
			names = append(names, service.Name)
		}
	}
	return sortedSet(names)
}

// hostCopies lists the packages in the profile that replace one which the host's rows, or Cordis itself, are loaded from.
func (t *Trial) hostCopies() []string {
	modules := []string{"@deepseek-ai/cordis"}
	for key, row := range t.Baseline.Rows {
		if t.Baseline.Owners["row "+key] == theHost && strings.HasPrefix(row.Module, "@deepseek-ai/") {
			modules = append(modules, packagePrefix.FindString(row.Module))
		}
	}
	copies := slices.DeleteFunc(sortedSet(modules), func(name string) bool {
		_, err := os.Stat(filepath.Join(t.InstallDir(), name))
		return err != nil
	})
	if declared, _ := splitBy(copies, func(name string) bool { return t.Plugin.Dependencies[name] != "" }); len(declared) > 0 {
		return declared
	}
	return copies
}

func (t *Trial) secondCopy(copies []string, consequence string) report.Finding {
	names := strings.Join(copies, " and ")
	return report.SecondHostCopy.Errorf("The plugin installs its own %s, which shadows the host's, and %s.", names, consequence).
		WithFix("Move %s from `dependencies` to `peerDependencies` (and to `devDependencies` for your build).", names).
		At(t.Plugin.AtKey("dependencies", copies[0]))
}

func splitBy[T any](items []T, test func(T) bool) (yes, no []T) {
	for _, item := range items {
		if test(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
