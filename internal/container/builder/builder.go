// Package builder puts the results of the judges into a report. It is the one place that allows, merges and orders an attempt's findings.
package builder

import (
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const maxFindings = 200

// Builder builds the report of one attempt, a stage at a time.
type Builder struct {
	Report report.Report
	// UsedAllowances are indexes into allow.findings.
	UsedAllowances []int

	allow scenario.Allow
	stage report.Stage
	// logs are those of the stage's last command that are not empty.
	logs []string
}

// New starts a report in which nothing has been looked at.
func New(s *scenario.Scenario) *Builder {
	return &Builder{allow: s.Allow, Report: report.Report{ObserverCoverage: judge.Uncovered(s.Observers.ByName()), CheckCoverage: judge.Uncovered(s.Checks.ByName())}}
}

// Begin opens a stage.
func (b *Builder) Begin(id report.StageID, now time.Time) {
	b.stage, b.logs = report.Stage{ID: id, Status: report.StatusPassed, StartedAt: now.UTC()}, nil
}

// End closes the stage, and takes over what is now known of the subject.
func (b *Builder) End(details judge.Details, now time.Time) {
	b.stage.End(now)
	r := &b.Report
	r.Stages, r.Usage, r.WorkingCalls = append(r.Stages, b.stage), details.Usage, details.WorkingCalls
	r.Subject, r.Inventory, r.Residue, r.Network, r.Environment.Sandbox = details.Subject, details.Inventory, details.Residue, details.Network, details.Sandbox
}

// Skip adds a stage that does not run.
func (b *Builder) Skip(id report.StageID, why string, now time.Time) {
	b.Report.Stages = append(b.Report.Stages, report.Stage{ID: id, Status: report.StatusSkipped, StartedAt: now.UTC(), EndedAt: now.UTC(), Summary: why})
}

// Add puts one step into the open stage. It reports whether the step has an error that the scenario does not allow.
func (b *Builder) Add(record facts.Record, result judge.Result) (failed bool) {
	b.attach(record)
	for _, item := range result.Items {
		failed = b.addItem(item) || failed
	}
	for key, coverage := range result.Coverage {
		b.cover(key, coverage)
	}
	switch stage := &b.stage; {
	case stage.Status != report.StatusPassed: // a failure speaks for the stage
	case result.Flow == judge.HaltExcused:
		stage.Status, stage.Summary = report.StatusSkipped, result.Summary
	case result.Summary != "":
		stage.Summary = result.Summary
	case result.Mention != "":
		stage.Summary = strings.TrimPrefix(stage.Summary+", "+result.Mention, ", ")
	}
	return failed
}

func (b *Builder) attach(record facts.Record) {
	for _, name := range record.Files {
		if !slices.Contains(b.stage.Artifacts, name) {
			b.stage.Artifacts = append(b.stage.Artifacts, name)
		}
	}
	if command := record.Command; command != nil {
		b.stage.Command, b.stage.ExitCode, b.stage.Signal, b.logs = command.Argv, command.ExitCode, command.Signal, record.Logs
	}
}

// cover keeps a check that has looked once from being listed as one that had nothing to look at.
func (b *Builder) cover(key string, coverage report.Coverage) {
	all := b.Report.ObserverCoverage
	if _, isCheck := b.Report.CheckCoverage[key]; isCheck {
		all = b.Report.CheckCoverage
	}
	if !all[key].Available || coverage.Available || !strings.HasPrefix(coverage.Limitations[0], report.NotRun) {
		all[key] = coverage
	}
}

func (b *Builder) addItem(item judge.Item) (failed bool) {
	for _, finding := range item.Findings {
		failed = b.addFinding(finding, item.Follows) || failed
	}
	if item.Assertion == nil {
		return failed
	}
	assertion := *item.Assertion
	if assertion.Status == "" {
		if assertion.Status = report.StatusPassed; failed {
			assertion.Status = report.StatusFailed
		}
		if len(item.Findings) > 0 {
			assertion.Message = item.Findings[0].Message
		}
	}
	b.stage.Assertions = append(b.stage.Assertions, assertion)
	return failed
}

func (b *Builder) addFinding(f report.Finding, follows []report.Code) (isError bool) {
	f, allowance := b.allow.Apply(f)
	if allowance >= 0 {
		b.UsedAllowances = append(b.UsedAllowances, allowance)
	}
	f.Stage, isError = b.stage.ID, f.Severity == report.Error
	if isError && f.Evidence == nil && explainedByLogs(f.Code) {
		f.Evidence = b.logs
	}
	known := b.Report.Findings
	if slices.ContainsFunc(known, func(other report.Finding) bool { return repeats(f, other) }) {
		return isError
	}
	b.stage.Add(f)
	cause := slices.IndexFunc(known, func(other report.Finding) bool {
		return other.Severity == report.Error && slices.Contains(follows, other.Code)
	})
	if cause >= 0 && isError {
		known[cause].Message += " " + f.Message
	} else if len(known) < maxFindings {
		b.Report.Findings = append(known, f)
	}
	return isError
}

// repeats tells a finding that was seen before. Either may have had a sentence added since.
func repeats(f, earlier report.Finding) bool {
	return f.Code == earlier.Code && (strings.HasPrefix(earlier.Message, f.Message) || strings.HasPrefix(f.Message, earlier.Message+" "))
}

// explainedByLogs is false for a finding that rests on facts which no command printed.
func explainedByLogs(code report.Code) bool {
	kind := code.Entry().Kind
	return kind != report.KindAssertion && kind != ""
}
