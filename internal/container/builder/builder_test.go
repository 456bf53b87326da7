package builder

import (
	"slices"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func begin(allowed ...scenario.Allowance) *Builder {
	s := scenario.Default()
	s.Allow.Findings = allowed
	b := New(&s)
	b.Begin(report.Exercise, time.Time{})
	return b
}

func (b *Builder) end() report.Stage {
	b.End(judge.Details{}, time.Time{})
	return b.Report.Stages[len(b.Report.Stages)-1]
}

func claim(findings ...report.Finding) judge.Result {
	return judge.Result{Items: []judge.Item{{Assertion: &report.Assertion{ID: "claim", Message: "it holds"}, Findings: findings}}}
}

func TestAdd_AnErrorFailsTheStageAndItsAssertion(t *testing.T) {
	b := begin()
	failed := b.Add(facts.Record{}, claim(report.ToggleLeak.Errorf("It leaks.")))
	b.Add(facts.Record{}, judge.Result{Summary: "all is well"})
	stage := b.end()
	if !failed || stage.Status != report.StatusFailed || stage.Summary != "It leaks." || b.Report.Findings[0].Stage != report.Exercise {
		t.Errorf("got %+v", stage)
	}
	if got := stage.Assertions[0]; got.Status != report.StatusFailed || got.Message != "It leaks." {
		t.Errorf("got %+v", got)
	}
}

func TestAdd_AllowsOnlyWhatMatchesAndCanBeAllowed(t *testing.T) {
	allowed := []scenario.Allowance{{Code: "boot.failed"}, {Code: "toggle.leak", Match: "timer", Reason: "known"}}
	b := begin(allowed...)
	failed := b.Add(facts.Record{}, claim(report.ToggleLeak.Errorf("A timer leaks.")))
	if stage := b.end(); failed || stage.Assertions[0].Status != report.StatusPassed || !slices.Equal(b.UsedAllowances, []int{1}) {
		t.Errorf("got %+v, with the allowances %d", stage, b.UsedAllowances)
	}
	if got := b.Report.Findings[0]; got.Severity != report.Warning || got.Message != "A timer leaks. (Allowed: known)" {
		t.Errorf("got %#v", got)
	}
	for _, finding := range []report.Finding{report.ToggleLeak.Errorf("A route leaks."), report.BootFailed.Errorf("It threw.")} {
		if !begin(allowed...).Add(facts.Record{}, claim(finding)) {
			t.Errorf("%q is allowed", finding)
		}
	}
}

func TestAdd_GivesOneFindingForEachCause(t *testing.T) {
	b := begin()
	child := report.ChildFailed.Errorf("A child threw.")
	b.Add(facts.Record{}, claim(child))
	b.Add(facts.Record{}, judge.Result{Items: []judge.Item{{Findings: []report.Finding{report.ExpectationUnmet.Errorf("No tool.")}, Follows: []report.Code{report.ChildFailed}}}})
	if again := b.Add(facts.Record{}, claim(child)); !again || len(b.Report.Findings) != 1 || b.Report.Findings[0].Message != "A child threw. No tool." {
		t.Errorf("got %#v", b.Report.Findings)
	}
}

func TestAdd_AnErrorPastTheLimitStillFails(t *testing.T) {
	b := begin()
	for i := range maxFindings {
		b.Add(facts.Record{}, claim(report.PortExposed.Warnf("Port %d.", i)))
	}
	b.Add(facts.Record{}, claim(report.ToggleLeak.Errorf("It leaks.")))
	if stage := b.end(); len(b.Report.Findings) != maxFindings || stage.Status != report.StatusFailed {
		t.Errorf("%d findings, and the stage is %s", len(b.Report.Findings), stage.Status)
	}
}

func TestAdd_LogsAreEvidenceOnlyOfWhatACommandPrinted(t *testing.T) {
	b := begin()
	record := facts.Record{Command: &facts.Command{Argv: []string{"node"}}, Files: []string{"logs/out", "logs/err"}, Logs: []string{"logs/err"}}
	b.Add(record, claim(report.BootFailed.Errorf("It threw.")))
	b.Add(record, claim(report.ToggleLeak.Errorf("It leaks.")))
	if stage := b.end(); !slices.Equal(stage.Artifacts, record.Files) || !slices.Equal(stage.Command, record.Command.Argv) {
		t.Errorf("got %+v", stage)
	}
	if got := b.Report.Findings; !slices.Equal(got[0].Evidence, record.Logs) || got[1].Evidence != nil {
		t.Errorf("got %#v", got)
	}
}

func TestAdd_Summaries(t *testing.T) {
	b := begin()
	b.Add(facts.Record{}, judge.Result{Mention: "a turn"})
	b.Add(facts.Record{}, judge.Result{Mention: "a toggle"})
	if got := b.end().Summary; got != "a turn, a toggle" {
		t.Errorf("got %q", got)
	}
	b.Begin(report.Update, time.Time{})
	b.Add(facts.Record{}, judge.Result{Summary: "the old version fails", Flow: judge.HaltExcused})
	if got := b.end(); got.Status != report.StatusSkipped || got.Summary != "the old version fails" {
		t.Errorf("got %+v", got)
	}
}

func TestAdd_ACheckThatLookedOnceStaysCovered(t *testing.T) {
	b := begin()
	after := func(coverage report.Coverage) bool {
		b.Add(facts.Record{}, judge.Result{Coverage: map[string]report.Coverage{"sessions": coverage}})
		return b.Report.CheckCoverage["sessions"].Available
	}
	if b.Report.CheckCoverage["sessions"].Available || !after(report.Coverage{Available: true}) {
		t.Error("the coverage does not follow the check")
	}
	if !after(report.Coverage{Limitations: []string{report.NotRun + "nothing to open."}}) {
		t.Error("having nothing to look at undoes an earlier look")
	}
	if after(report.Coverage{Limitations: []string{"The host cannot open them."}}) {
		t.Error("a real gap is hidden")
	}
}
