// Package replay takes facts through the judges and the builder with no container: facts that real runs recorded, or that a test makes up.
package replay

import (
	"time"

	"github.com/org/dsh-testkit/internal/container/builder"
	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Attempt is all the facts of one attempt.
type Attempt struct {
	facts.Setting
	Control, Records []facts.Record
}

// Report judges the facts as the worker does. It has only the stages that ran, and nothing that the controller adds.
func (a *Attempt) Report(read func(*facts.Package, string) []byte) (*report.Report, error) {
	judges, err := judge.NewAttempt(a.Setting, a.Control, read)
	if err != nil {
		return nil, err
	}
	b := builder.New(&a.Scenario)
	for i, record := range a.Records {
		if i == 0 || a.Records[i-1].Stage != record.Stage {
			b.Begin(record.Stage, time.Time{})
		}
		result, err := judges.Judge(record)
		if err != nil {
			return nil, err
		}
		if b.Add(record, result); i == len(a.Records)-1 || a.Records[i+1].Stage != record.Stage {
			b.End(judges.Details(), time.Time{})
		}
	}
	b.Report.Verdict = report.VerdictOf(b.Report.Stages)
	report.SortFindings(b.Report.Findings)
	return &b.Report, nil
}
