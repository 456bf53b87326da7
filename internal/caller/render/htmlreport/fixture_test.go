package htmlreport

import (
	"bytes"
	stdimage "image"
	"image/png"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// fullReport fills every section, and puts text in each place that a plugin or a stored report controls.
func fullReport(text string) *report.Report {
	start := time.Date(2026, 8, 20, 9, 30, 0, 0, time.UTC)
	axes := []report.Axes{
		{DSH: "0.1.0-rc.8", Sandbox: "landlock"}, {DSH: "0.1.0-rc.8", Sandbox: "bwrap"}, {DSH: text, Sandbox: "landlock", Attempt: 2},
	}
	r := &report.Report{
		RunID: text, StartedAt: start, EndedAt: start.Add(7400 * time.Millisecond), Verdict: report.Failed, TestkitVersion: text,
		Subject:     report.Subject{Input: text, Kind: text, PackageName: text, PackageVersion: "1.0.0", GitCommit: &text, Mutable: true},
		DSH:         report.Host{Version: "0.1.0-rc.8", LockDigest: report.Digest(nil)},
		Scenario:    report.Scenario{Name: text, Profile: "web", SwitchedOff: []string{"checks.toggle"}, Allowed: []string{"allow.network: " + text}},
		Environment: report.Environment{Isolation: "docker-container", Platform: "linux", Arch: "x64", Node: text},
		CheckCoverage: map[string]report.Coverage{
			"browser": {Available: true, Mode: "preferred", Limitations: []string{"The page reaches only the host.", text}},
			"toggle":  {Mode: "off"},
		},
		ObserverCoverage: map[string]report.Coverage{text: {Mode: "required", Limitations: []string{"No /proc here."}}},
		Findings: []report.Finding{{
			Code: report.SlotCrashed, Severity: report.Error, Stage: report.Register, File: text, Line: 12, Legs: axes[:2],
			Message: "The component in slot settings.section crashed: " + text, Fix: "Set `id` to the name:\n  id: " + text,
			Evidence: []string{"logs/console.log", "evidence/page-1-home.png", text},
		}, {Code: report.Code(text), Severity: report.Warning, Message: "Data stays in the DSH home.", Fix: "Declare it."}},
		Inventory: report.Inventory{
			Rows: []string{text}, Services: []string{text}, Routes: []string{"/badge"}, ChangedRows: []string{text},
			Tools: []report.Tool{{Name: text, Description: text, Parameters: map[string]any{text: text}}},
			Slots: []report.Slot{{Name: "settings.section", ID: text}},
		},
		Residue:             []report.Residue{{Path: "dsh-home/" + text, Glob: text, Files: 2, Phase: "boot"}},
		Network:             []report.Contact{{Host: text, Port: 443, Phase: "run", Refused: true}},
		Artifacts:           []string{"evidence/page-1-home.png", "logs/console.log", "logs/empty.log"},
		ReproductionCommand: "dsh-test " + text,
		Repeatability: &report.Repeatability{RequestedRuns: 2, CompletedRuns: 2, Attempts: []report.Attempt{
			{Verdict: report.Passed, DurationMs: 6100, SemanticDigest: report.Digest(nil), Report: text},
		}},
		Legs: []report.Leg{
			{Axes: axes[0], Verdict: report.Failed, DurationMs: 7400, Report: "legs/a/report.json"},
			{Axes: axes[1], Verdict: report.InfrastructureError, DurationMs: 61_000, Report: text},
			{Axes: axes[2], Verdict: report.Passed, DurationMs: 900},
		},
		Summary: &report.Summary{Verdicts: map[report.Verdict]int{report.Failed: 1, report.Passed: 1}, Codes: map[report.Code]int{report.SlotCrashed: 2}},
	}
	for i, id := range report.StageOrder {
		stage := report.Stage{ID: id, Status: report.StatusPassed, DurationMs: int64(i%5) * 370, Summary: text}
		switch id {
		case report.Register:
			stage.Status, stage.FailureKind, stage.Command, stage.ExitCode = report.StatusFailed, report.KindAssertion, []string{"dsh", text}, new(1)
			stage.Assertions = []report.Assertion{{ID: text, Status: report.StatusFailed, Message: text, Expected: text, Actual: 3}}
		case report.Update, report.Recover:
			stage.Status, stage.DurationMs = report.StatusSkipped, 0
		}
		r.Stages = append(r.Stages, stage)
	}
	return r
}

func fullRunDir(tb testing.TB, text string) fstest.MapFS {
	tb.Helper()
	var picture bytes.Buffer
	if err := png.Encode(&picture, stdimage.NewGray(stdimage.Rect(0, 0, 1200, 750))); err != nil {
		tb.Fatal(err)
	}
	return fstest.MapFS{
		"evidence/page-1-home.png": {Data: picture.Bytes()},
		"logs/console.log":         {Data: []byte("[error] " + text)},
		"logs/empty.log":           {},
		"legs/a/report.html":       {},
	}
}

func rendered(tb testing.TB, r *report.Report, dir fs.FS) string {
	tb.Helper()
	var page strings.Builder
	if err := Write(&page, r, dir); err != nil {
		tb.Fatal(err)
	}
	return page.String()
}

const markup = `</pre></title></style>"'><script>document.title='ran'</script><img src=x onerror="document.title='ran'">`
