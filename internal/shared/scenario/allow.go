package scenario

import (
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Apply turns a finding that allow.findings accepts into a warning that gives the reason.
// It also returns the index of the allowance that it used, or -1.
func (a Allow) Apply(f report.Finding) (report.Finding, int) {
	used := slices.IndexFunc(a.Findings, func(allowance Allowance) bool { return f.Matches(allowance.Code, allowance.Match) })
	if used >= 0 {
		f.Severity = report.Warning
		f.Message += " (Allowed: " + a.Findings[used].Reason + ")"
	}
	return f, used
}
