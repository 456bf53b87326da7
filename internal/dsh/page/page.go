// Package page checks a running host from the outside: its web page in Chromium, and its routes over HTTP.
//
// [Browser.Visit] gathers facts and [Judge] compares them with those of the control. The scripts under js/ run in
// the page, and only report.
package page

import "github.com/org/dsh-testkit/internal/shared/report"

// Result is what a check adds to the report. Findings have no stage yet, and their files are package-relative.
type Result struct {
	Assertions []report.Assertion
	Findings   []report.Finding
	Slots      []report.Slot
}

func (r *Result) assert(id string, passed bool, message string, expected, actual any) {
	status := report.StatusFailed
	if passed {
		status = report.StatusPassed
	}
	r.Assertions = append(r.Assertions, report.Assertion{ID: id, Status: status, Message: message, Expected: expected, Actual: actual})
}
