package render_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/shared/report"
)

var start = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

// samples are the reports behind the golden files, by name.
var samples = map[string]func() *report.Report{
	"passed": passedReport, "failed": failedReport, "unsupported": unsupportedReport,
	"flaky": flakyReport, "matrix": matrixReport, "shard": shardReport,
}

func passedReport() *report.Report {
	r := &report.Report{
		RunID: "20260901120000-0a1b2c3d", StartedAt: start, EndedAt: start.Add(4200 * time.Millisecond), Verdict: report.Passed,
		Subject:             report.Subject{Input: ".", PackageName: "@acme/dsh-notes", PackageVersion: "1.2.0"},
		DSH:                 report.Host{Version: "0.1.0-rc.8"},
		Scenario:            report.Scenario{Profile: "web"},
		Environment:         report.Environment{Sandbox: "landlock"},
		ReproductionCommand: "dsh-test . --dsh 0.1.0-rc.8",
		ObserverCoverage: map[string]report.Coverage{
			"network": {Available: true, Mode: "preferred", Limitations: []string{"A native child's sockets are blocked but unseen."}},
		},
		CheckCoverage: map[string]report.Coverage{"turn": {Available: true, Mode: "required"}},
		Inventory: report.Inventory{
			Rows: []string{"notes"}, Services: []string{"notes"}, Routes: []string{"/notes/status"}, ChangedRows: []string{"tools"},
			Tools: []report.Tool{{Name: "note_add"}, {Name: "note_list"}},
			Slots: []report.Slot{{Name: "sidebar", ID: "notes", Rendered: true}, {Name: "settings"}},
		},
	}
	for i, id := range report.StageOrder {
		stage := report.Stage{ID: id, Status: report.StatusPassed, DurationMs: int64(i * 130), Summary: "as expected"}
		if id == report.Update || id == report.Recover {
			stage = report.Stage{ID: id, Status: report.StatusSkipped, Summary: "not asked for"}
		}
		r.Stages = append(r.Stages, stage)
	}
	return r
}

func with(r *report.Report, id report.StageID, f report.Finding) *report.Report {
	f.Stage = id
	r.Stages[slices.Index(report.StageOrder, id)].Add(f)
	r.Findings = append(r.Findings, f)
	r.Verdict = report.VerdictOf(r.Stages)
	return r
}

func failedReport() *report.Report {
	r := passedReport()
	r.Subject.UpdateFrom = "@acme/dsh-notes@1.1.0"
	r.Scenario.SwitchedOff, r.Scenario.Allowed = []string{"checks.toggle"}, []string{"network: api.example.com"}
	r.CheckCoverage["toggle"] = report.Coverage{Mode: "off", Limitations: []string{"Switched off."}}
	r.CheckCoverage["browser"] = report.Coverage{Mode: "preferred", Limitations: []string{"Chromium did not start.", "One page only."}}
	r.Residue = []report.Residue{{Path: "home/.notes", Files: 2, Phase: "boot"}}
	r.Network = []report.Contact{{Host: "stats.example.com", Port: 443, Phase: "run", Refused: true}, {Host: "api.example.com", Phase: "run"}}
	for i := range 10 {
		r.Inventory.Rows = append(r.Inventory.Rows, fmt.Sprint("row-", i))
	}
	with(r, report.Uninstall, report.Finding{
		Code: report.ResidueLeft, Severity: report.Error, File: "src/store.js", Line: 12, Evidence: []string{"evidence/files.json"},
		Message: "`home/.notes` (2 files) outlives the plugin.",
		Fix:     "Delete it on dispose, or declare it:\n  allow:\n    residue:\n      - home/.notes/**",
	})
	return with(r, report.Boot, report.NetworkRefused.Warnf("The plugin tried to reach https://stats.example.com <twice>.").WithFix("Remove the request."))
}

func unsupportedReport() *report.Report {
	r := passedReport()
	r.Environment.UnsafeLocal, r.Subject.Mutable, r.Scenario.Case = true, true, report.Reboot
	r.ObserverCoverage["network"] = report.Coverage{Mode: "required", Limitations: []string{"The local runner has no gateway."}}
	r.CheckCoverage["turn"] = report.Coverage{Mode: "preferred", Limitations: []string{"The run did not get that far."}}
	r.CheckCoverage["toggle"] = r.CheckCoverage["turn"]
	return with(r, report.Resolve, report.CoverageMissing.Errorf("The network observer is required.").WithFix("Use Docker."))
}

// flakyReport has only stages that passed, as the first attempt's may all have.
func flakyReport() *report.Report {
	r := passedReport()
	r.Verdict = report.Flaky
	r.Findings = []report.Finding{report.AttemptsDisagree.Errorf("Attempt 2 failed at boot.").WithFix("Look for a race.")}
	r.Repeatability = &report.Repeatability{RequestedRuns: 2, CompletedRuns: 2, Attempts: []report.Attempt{
		{Verdict: report.Passed, DurationMs: 3900, Report: "attempts/01/report.json"},
		{Verdict: report.Failed, DurationMs: 61000, Report: "attempts/02/report.json"},
	}}
	return r
}

func matrixReport() *report.Report {
	r := passedReport()
	failing := report.Axes{DSH: "0.1.0-rc.8", Sandbox: "bwrap"}
	r.Legs = []report.Leg{
		{Axes: report.Axes{DSH: "0.1.0-rc.8", Sandbox: "landlock"}, Verdict: report.Passed},
		{Axes: failing, Verdict: report.Failed},
		{Axes: report.Axes{DSH: "0.1.0-rc.6", Sandbox: "landlock"}, Verdict: report.Passed},
		{Axes: report.Axes{DSH: "0.1.0-rc.6", Sandbox: "bwrap"}, Verdict: report.Unsupported},
	}
	f := report.CallFailed.Errorf("`note_add` found no file.").WithFix("Keep the file in the workspace.")
	f.Legs = []report.Axes{failing}
	return with(r, report.Exercise, f)
}

func shardReport() *report.Report {
	r := passedReport()
	r.Verdict, r.Shard = report.InfrastructureError, &report.Shard{Index: 2, Total: 3}
	r.Legs = []report.Leg{
		{Axes: report.Axes{Plugin: "plugins/notes", DSH: "0.1.0-rc.8"}, Verdict: report.Passed},
		{Axes: report.Axes{Plugin: "plugins/notes", DSH: "0.1.5-rc.2"}, Verdict: report.InfrastructureError},
		{Axes: report.Axes{Plugin: "clock@2.0.0", DSH: "0.1.0-rc.8"}, Verdict: report.Passed},
	}
	f := report.HostBroken.Errorf("The host does not install.").WithFix("Test on another version.")
	f.Legs = []report.Axes{r.Legs[1].Axes}
	r.Findings = []report.Finding{f}
	r.Summary = &report.Summary{
		Verdicts: map[report.Verdict]int{report.Passed: 2, report.InfrastructureError: 1},
		Codes:    map[report.Code]int{report.HostBroken: 1},
	}
	return r
}
