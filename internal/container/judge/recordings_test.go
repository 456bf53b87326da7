package judge_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dev/cases"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// controllersOwn are the codes in headers that the controller adds once the judges are done.
var controllersOwn = []report.Code{report.AllowanceUnused, report.SandboxUntested}

// TestRecordings holds each case to its header, on the facts that a real run of it recorded.
func TestRecordings(t *testing.T) {
	all, err := cases.All()
	if err != nil {
		t.Fatal(err)
	}
	recordings := replay.Recordings(cases.Testdata("recordings"))
	recorded := recordings.Names()
	if len(recorded) == 0 {
		t.Fatal("there are no recordings: run `make record`")
	}
	for _, c := range slices.DeleteFunc(all, func(c cases.Case) bool { return !slices.Contains(recorded, c.Name) }) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			attempt, err := recordings.Load(c.Name)
			if err != nil {
				t.Fatal(err)
			}
			r, err := attempt.Report(func(pkg *facts.Package, file string) []byte {
				text := c.File(path.Join(pkg.Source.Input, file))
				if text == nil && pkg.Packed[file] { // a build made it, so the line that it leads to cannot be found here
					c.At = ""
				}
				return text
			})
			if err != nil {
				t.Fatal(err)
			}
			c.Codes = slices.DeleteFunc(c.Codes, func(code report.Code) bool { return slices.Contains(controllersOwn, code) })
			for i, id := range report.StageOrder { // a stage that did not run has no facts
				if i == len(r.Stages) || r.Stages[i].ID != id {
					r.Stages = slices.Insert(r.Stages, i, report.Stage{ID: id, Status: report.StatusSkipped})
				}
			}
			var terminal strings.Builder
			if err := render.Terminal(&terminal, r, "out", render.Style{}); err != nil {
				t.Fatal(err)
			}
			if found := c.Mismatches(r.Verdict.ExitCode(), r, terminal.String()); found != nil {
				t.Errorf("%s\n%s\nIf the case or a collector has changed, run `make record CASES=%s`.", strings.Join(found, "\n"), &terminal, c.Name)
			}
		})
	}
}
