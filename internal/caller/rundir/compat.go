package rundir

import (
	"cmp"
	"encoding/json/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// BadgeFile is what a comparison of hosts leaves for a README's badge, in the format of a Shields endpoint.
const BadgeFile = "badge.json"

// deciding returns the legs that the verdict comes from. Where none does, all are returned, for what they say went wrong.
func (run Run) deciding(cells []report.Leg) (legs []report.Leg, decided bool) {
	legs = slices.DeleteFunc(slices.Clone(cells), func(cell report.Leg) bool { return !run.Compat.Decides(cell.DSH) })
	if len(legs) == 0 {
		return cells, false
	}
	return legs, true
}

// excused keeps a leg that does not decide the verdict from showing errors. Why a host was passed over is in the comparison.
func (run Run) excused(findings []report.Finding, cell report.Leg) []report.Finding {
	switch {
	case run.Compat.Decides(cell.DSH):
	case run.Compat.Host(cell.DSH).Outcome == report.PassedOver:
		return nil
	default:
		for i := range findings {
			findings[i].Severity = report.Warning
		}
	}
	return findings
}

// undecided words a comparison in which no declared host could be run. What was not observed is no pass.
func undecided(joined *report.Report, c *report.Compat) {
	finding := report.RangeUntested.Errorf("The plugin could not be judged on any host in its declared range, %s.", cmp.Or(strings.Join(c.Declared, " and "), "which is every version"))
	finding.Stage = report.Resolve
	joined.Verdict, joined.Findings = report.Unsupported, slices.Insert(joined.Findings, 0, finding)
}

func (run Run) writeBadge(joined *report.Report) error {
	message, color := cmp.Or(run.Compat.Range, "none"), "brightgreen"
	switch joined.Verdict {
	case report.Passed:
	case report.Failed, report.Flaky:
		color = "red"
	default:
		message, color = "unknown", "lightgrey"
	}
	text, err := json.Marshal(map[string]any{"schemaVersion": 1, "label": "DSH", "message": message, "color": color}, json.Deterministic(true))
	if err != nil {
		return err
	}
	joined.Artifacts = append(joined.Artifacts, BadgeFile)
	return evidence.WriteNew(filepath.Join(run.Dir, BadgeFile), append(text, '\n'))
}
