package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/guess"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// Facts are what the scenario records.
type Facts struct {
	// Ran says that they come from a run, and Passed that the run found no fault.
	Ran, Passed    bool
	Host           string
	Rows, Services []string
	Tools          []Tool
	// Calls are those that worked.
	Calls []report.Call
	// Data holds globs of the plugin's data in the DSH home.
	Data []string
}

// Tool is a tool with arguments to start from.
type Tool struct {
	Name      string
	Arguments any
	Worked    bool
}

// Observed takes the facts from a run. Residue outside the DSH home and changes to the host's files are faults, and stay out.
func Observed(r *report.Report) Facts {
	facts := Facts{Ran: true, Passed: r.Verdict == report.Passed, Host: cmp.Or(r.DSH.Source, r.DSH.Version), Services: r.Inventory.Services, Calls: r.WorkingCalls}
	facts.Rows = slices.DeleteFunc(slices.Clone(r.Inventory.Rows), func(id string) bool { return slices.Contains(r.Inventory.DisabledRows, id) })
	for _, tool := range r.Inventory.Tools {
		calls, _ := guess.Arguments(tool.Parameters)
		worked := slices.ContainsFunc(r.WorkingCalls, func(call report.Call) bool { return call.Tool == tool.Name })
		facts.Tools = append(facts.Tools, Tool{tool.Name, calls[0], worked})
	}
	for _, residue := range r.Residue {
		if dsh.MayBeUserData(residue.Path) {
			facts.Data = append(facts.Data, residue.Glob)
		}
	}
	slices.Sort(facts.Data)
	return facts
}

// Declared takes the facts from the patch alone. One that cannot be read has no rows; the first run will say why.
func (p *Project) Declared(host string) Facts {
	facts := Facts{Host: host}
	for _, patch := range dsh.Patches(p.manifest) {
		if text, err := textfile.Read(filepath.Join(p.dir, patch), manifest.MaxBytes); err == nil && filepath.IsLocal(patch) {
			facts.Rows = append(facts.Rows, dsh.DeclaredRows(text)...)
		}
	}
	return facts
}
