package worker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const maxFindings = 200

// recorder builds the report, and sends it after every stage.
type recorder struct {
	emit       func(wire.Event)
	allowances []scenario.Allowance
	// enrich may add to an error what else was seen around it.
	enrich func(report.Finding) report.Finding

	report report.Report
	stage  *report.Stage
	used   []int
	// aside collects findings, in place of the report, while something other than the subject runs.
	aside *[]report.Finding
}

func (r *recorder) begin(id report.StageID) {
	r.emit(wire.Event{Begun: id})
	r.stage = &report.Stage{ID: id, Status: report.StatusPassed, StartedAt: time.Now().UTC()}
}

func (r *recorder) end() {
	r.stage.End(time.Now())
	r.report.Stages = append(r.report.Stages, *r.stage)
	r.emit(wire.Event{Report: &r.report})
}

func (r *recorder) skip(id report.StageID, why string) {
	now := time.Now().UTC()
	r.report.Stages = append(r.report.Stages, report.Stage{ID: id, Status: report.StatusSkipped, StartedAt: now, EndedAt: now, Summary: why})
}

// summarize says what a stage did, unless a failure already speaks for it.
func (r *recorder) summarize(format string, args ...any) {
	if r.stage.Status == report.StatusPassed && r.aside == nil {
		r.stage.Summary = fmt.Sprintf(format, args...)
	}
}

// attach lists files among the stage's artifacts.
func (r *recorder) attach(names ...string) {
	for _, name := range names {
		if !slices.Contains(r.stage.Artifacts, name) {
			r.stage.Artifacts = append(r.stage.Artifacts, name)
		}
	}
}

// add records findings, and reports whether any of them still is an error once allow.findings has had its say.
func (r *recorder) add(findings ...report.Finding) (failed bool) {
	for _, f := range findings {
		if r.aside != nil {
			*r.aside = append(*r.aside, f)
			continue
		}
		f = r.allow(f)
		f.Stage = r.stage.ID
		failed = failed || f.Severity == report.Error
		if slices.ContainsFunc(r.report.Findings, func(known report.Finding) bool {
			return known.Code == f.Code && strings.HasPrefix(known.Message, f.Message)
		}) {
			continue
		}
		if f.Severity == report.Error {
			f = r.enrich(f)
		}
		r.stage.Add(f)
		if len(r.report.Findings) < maxFindings {
			r.report.Findings = append(r.report.Findings, f)
		}
	}
	return failed
}

func (r *recorder) allow(f report.Finding) report.Finding {
	for i, allowance := range r.allowances {
		if f.Matches(allowance.Code, allowance.Match) {
			f.Severity = report.Warning
			f.Message += " (Allowed: " + allowance.Reason + ")"
			r.used = append(r.used, i)
			break
		}
	}
	return f
}

// verify records an assertion that holds unless one of the findings is an error.
func (r *recorder) verify(assertion report.Assertion, findings ...report.Finding) {
	assertion.Status = report.StatusPassed
	if len(findings) > 0 {
		assertion.Message = findings[0].Message
	}
	if r.add(findings...) {
		assertion.Status = report.StatusFailed
	}
	r.assert(assertion)
}

func (r *recorder) assert(assertion report.Assertion) {
	if r.aside == nil {
		r.stage.Assertions = append(r.stage.Assertions, assertion)
	}
}

// follow fails the stage with f. When an error with one of the codes is its cause, f joins that finding instead of standing alone.
func (r *recorder) follow(f report.Finding, causes ...report.Code) {
	cause := slices.IndexFunc(r.report.Findings, func(known report.Finding) bool {
		return known.Severity == report.Error && slices.Contains(causes, known.Code)
	})
	if cause < 0 {
		r.add(f)
		return
	}
	r.report.Findings[cause].Message += " " + f.Message
	r.stage.Add(f)
}

// setAside runs step with its findings and its error kept out of the report, and returns them.
func (r *recorder) setAside(step func() error) (findings []report.Finding, err error) {
	r.aside = &findings
	defer func() { r.aside = nil }()
	err = step()
	return findings, err
}

func errorsIn(findings []report.Finding) []report.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f report.Finding) bool { return f.Severity != report.Error })
}
