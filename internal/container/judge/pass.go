package judge

import (
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Result is what one step adds to the report.
type Result struct {
	Items    []Item
	Coverage map[string]report.Coverage
	// Summary replaces the stage's line, and Mention adds to it.
	Summary, Mention string
	Flow             Flow
}

// Item is an assertion, findings, or an assertion with the findings that contradict it.
type Item struct {
	// Assertion, unless it has a status, holds when no finding is still an error once allow.findings has had its say.
	Assertion *report.Assertion
	Findings  []report.Finding
	// Follows lists the codes of earlier errors that would explain the findings, which then join such an error.
	Follows []report.Code
}

// Flow says how the lifecycle goes on after a step.
type Flow int

// The flows.
const (
	Proceed Flow = iota
	// Halt ends the stage, and skips those that build on it.
	Halt
	// HaltAsExpected is a host that refused to boot, as the scenario said it would.
	HaltAsExpected
	// HaltExcused is a failure of the old version, for which the stage counts as skipped.
	HaltExcused
)

// Pass is one check at work on one run: all that it may read, and the result that it writes.
type Pass struct {
	*Attempt
	*run
	stage  report.StageID
	key    string
	result Result
	// gap is set when the check found that it cannot look.
	gap gap
}

// report adds findings that the lifecycle goes on past.
func (p *Pass) report(findings ...report.Finding) {
	p.result.Items = append(p.result.Items, Item{Findings: findings})
}

// halt adds a finding that the run cannot go on past.
func (p *Pass) halt(finding report.Finding) {
	p.report(finding)
	p.result.Flow = Halt
}

// verify claims something, which the findings may contradict.
func (p *Pass) verify(assertion report.Assertion, findings ...report.Finding) {
	p.result.Items = append(p.result.Items, Item{Assertion: &assertion, Findings: findings})
}

// verifyCheck is verify for the one claim of a check under `checks`.
func (p *Pass) verifyCheck(claim string, findings ...report.Finding) {
	p.verify(report.Assertion{ID: "check." + p.key, Message: claim}, findings...)
}

// assert records a statement whose outcome is settled.
func (p *Pass) assert(assertion report.Assertion, holds bool) {
	if assertion.Status = report.StatusFailed; holds {
		assertion.Status = report.StatusPassed
	}
	p.verify(assertion)
}

// follow is verify for a finding that an earlier error with one of the codes would explain.
func (p *Pass) follow(assertion report.Assertion, finding report.Finding, causes ...report.Code) {
	p.result.Items = append(p.result.Items, Item{Assertion: &assertion, Findings: []report.Finding{finding}, Follows: causes})
}

func (p *Pass) summarize(format string, args ...any) { p.result.Summary = fmt.Sprintf(format, args...) }

func (p *Pass) mention(phrase string) { p.result.Mention = phrase }

// findings returns all that the result holds, for the caller to read or to change.
func (r *Result) findings() []*report.Finding {
	var all []*report.Finding
	for _, item := range r.Items {
		for i := range item.Findings {
			all = append(all, &item.Findings[i])
		}
	}
	return all
}

func (r *Result) errors() []*report.Finding {
	return slices.DeleteFunc(r.findings(), func(f *report.Finding) bool { return !isError(*f) })
}

func isError(f report.Finding) bool { return f.Severity == report.Error }

func asWarning(f report.Finding) report.Finding {
	f.Severity = report.Warning
	return f
}

// failsIfRequired makes a finding an error only where the scenario requires the observer or check.
func (p *Pass) failsIfRequired(key string, f report.Finding) report.Finding {
	if f.Severity = report.Warning; p.mode(key) == scenario.Required {
		f.Severity = report.Error
	}
	return f
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func find[T any](items []T, wanted func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i], true
	}
	return found, false
}
