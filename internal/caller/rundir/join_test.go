package rundir

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/shared/report"
)

var (
	started = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	// outcomes are the findings of a leg, by a letter.
	outcomes = map[rune][]report.Finding{
		'p': nil,
		'w': {report.ResidueLeft.Warnf("Residue.")},
		'f': {report.ResidueLeft.Errorf("Residue."), report.ResidueLeft.Errorf("Residue.")},
		'b': {report.BootFailed.Errorf("No boot.")},
		'u': {report.CoverageMissing.Errorf("No browser.")},
		'i': {report.WorkerLost.Errorf("No worker.")},
		'a': {report.AllowanceUnused.Warnf("Unused.")},
	}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRun(t *testing.T) Run {
	return Run{Dir: t.TempDir(), ID: "20270102030405-00000000", Command: "dsh-test", Started: started}
}

func writeLeg(t *testing.T, run Run, cell string, axes report.Axes, outcome rune) report.Leg {
	t.Helper()
	const log = "logs/boot.log"
	stage := report.Stage{ID: report.Boot, Status: report.StatusPassed, Artifacts: []string{log}}
	r := &report.Report{SchemaVersion: 1, RunID: run.ID, StartedAt: started, EndedAt: started.Add(time.Second), Artifacts: []string{ScenarioFile, log}}
	for _, f := range outcomes[outcome] {
		f.Stage, f.Evidence = stage.ID, stage.Artifacts
		stage.Add(f)
		r.Findings = append(r.Findings, f)
	}
	r.Stages = []report.Stage{stage}
	r.Verdict = report.VerdictOf(r.Stages)
	dir := LegDir(cell, axes.Attempt)
	for _, name := range r.Artifacts {
		must(t, evidence.WriteNew(filepath.Join(run.Dir, dir, name), []byte("{}")))
	}
	must(t, Write(filepath.Join(run.Dir, dir), r))
	return report.Leg{Axes: axes, Verdict: r.Verdict, DurationMs: 1000, Report: path.Join(dir, report.FileName)}
}

// join also checks what holds for every joined report.
func join(t *testing.T, run Run, legs []report.Leg) *report.Report {
	t.Helper()
	r, err := run.Join(legs)
	must(t, err)
	named := slices.Concat(r.Artifacts, r.Stages[0].Artifacts, ReportFiles)
	for _, f := range r.Findings {
		named = append(named, f.Evidence...)
	}
	for _, name := range named {
		_, err := os.Stat(filepath.Join(run.Dir, name))
		must(t, err)
	}
	if !slices.IsSorted(r.Artifacts) {
		t.Errorf("the artifacts are %q", r.Artifacts)
	}
	return r
}

// gist gives the verdict, and each finding with the number of its legs.
func gist(r *report.Report) string {
	text := string(r.Verdict)
	for _, f := range r.Findings {
		text += fmt.Sprintf(", %s %s%s", f.Severity, f.Code, strings.Repeat("+", len(f.Legs)))
	}
	return text
}

func TestJoin_Attempts(t *testing.T) {
	for letters, want := range map[string]string{
		"ppp": "passed",
		"bb":  "failed, error boot.failed",
		"pbp": "flaky, error boot.failed, error run.flaky",
		"pw":  "flaky, error run.flaky, warning files.residue",
		"wf":  "flaky, error files.residue, error files.residue, error run.flaky, warning files.residue",
		"pi":  "infrastructure_error, error run.worker-lost",
		"pbi": "infrastructure_error, error boot.failed, error run.worker-lost",
	} {
		run := newRun(t)
		var legs []report.Leg
		for i, outcome := range letters {
			legs = append(legs, writeLeg(t, run, ".", report.Axes{Attempt: i + 1}, outcome))
		}
		r := join(t, run, legs)
		if repeats := r.Repeatability; gist(r) != want || repeats.CompletedRuns != len(strings.Trim(letters, "i")) || repeats.Attempts[1].Report != "attempts/02/report.json" {
			t.Errorf("%s gives %s, with %+v", letters, gist(r), repeats)
		}
	}
}

func TestJoin_Hosts(t *testing.T) {
	for letters, want := range map[string]string{
		"pu":  "unsupported, error coverage.unavailable+",
		"ubb": "failed, error coverage.unavailable+, error boot.failed++",
		"wf":  "failed, error files.residue+, warning files.residue+",
		"bi":  "infrastructure_error, error boot.failed+, error run.worker-lost+",
		"ap":  "passed",
		"aa":  "passed, warning scenario.allowance-unused++",
	} {
		run := newRun(t)
		var legs []report.Leg
		for i, outcome := range letters {
			axes := report.Axes{DSH: fmt.Sprint("0.1.", i)}
			legs = append(legs, writeLeg(t, run, CellDir(axes), axes, outcome))
		}
		if r := join(t, run, legs); gist(r) != want || !slices.Equal(r.Legs, legs) || report.VerdictOf(r.Stages) != r.Verdict {
			t.Errorf("%s gives %s, with %+v", letters, gist(r), r.Stages)
		}
	}
}

func TestJoin_BackendsAreCompared(t *testing.T) {
	run, landlock, bwrap := newRun(t), report.Axes{Sandbox: "landlock"}, report.Axes{Sandbox: "bwrap"}
	first := writeLeg(t, run, ".", landlock, 'p')
	must(t, Demote(run.Dir, CellDir(landlock)))
	first.Report = path.Join(CellDir(landlock), first.Report)
	r := join(t, run, []report.Leg{first, writeLeg(t, run, CellDir(bwrap), bwrap, 'b')})
	if got := r.Findings[0].Message; got != "It fails under bwrap and passes under landlock. No boot." {
		t.Errorf("got %s", got)
	}
}

func TestJoin_BackendsAreComparedOnlyOnOneNode(t *testing.T) {
	run, passing, failing := newRun(t), report.Axes{Node: 26, Sandbox: "landlock"}, report.Axes{Node: 22, Sandbox: "bwrap"}
	r := join(t, run, []report.Leg{writeLeg(t, run, CellDir(passing), passing, 'p'), writeLeg(t, run, CellDir(failing), failing, 'b')})
	if got := r.Findings[0].Message; got != "No boot." {
		t.Errorf("got %s", got)
	}
}
