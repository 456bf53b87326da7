package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// newReport fills in all that is known before a leg runs, and returns the scenario as it is stored.
func (r *run) newReport(l *leg, started time.Time) (*report.Report, []byte) {
	p, s := l.plugin, &l.plugin.Scenario
	scenarioJSON := r.storedScenario(s)
	platform, _ := r.platform() // its failure is reported by the leg
	made := &report.Report{
		SchemaVersion: report.SchemaVersion, RunID: rundir.NewRunID(started), StartedAt: started.UTC(), TestkitVersion: r.Version,
		Subject: report.Subject{Input: p.Label, Kind: wire.Directory},
		DSH:     report.Host{Version: l.DSH, Resolution: map[bool]string{false: "release", true: "latest"}[r.HostsAsOfToday]},
		Scenario: report.Scenario{
			Name: s.Name, Suite: s.Suite, SchemaVersion: s.SchemaVersion, Profile: s.Profile, Digest: report.Digest(scenarioJSON),
			Case: r.Case, SwitchedOff: s.SwitchedOff(), Allowed: s.Allowed(),
		},
		Environment:      report.Environment{Runner: r.Runner, Isolation: "docker-container", Image: platform.Image},
		ObserverCoverage: uncovered(s.Observers.ByName()), CheckCoverage: uncovered(s.Checks.ByName()),
		ReproductionCommand: p.Command(strings.Fields(l.DSH), strings.Fields(l.askedSandbox)),
	}
	if r.alone && l.dir() == "." {
		made.RunID, made.StartedAt = r.ID, r.Started.UTC()
	}
	if r.Runner == Local {
		made.Environment.Isolation, made.Environment.UnsafeLocal = "unsafe-local", true
	}
	if subject := p.Subject; subject != nil {
		made.Subject.Input, made.Subject.Kind = subject.Input, cmp.Or(subject.Kind, wire.Directory)
		for _, source := range p.sources() {
			made.Subject.Mutable = made.Subject.Mutable || source.Mutable
		}
		if m := subject.Manifest; m != nil {
			made.Subject.PackageName, made.Subject.PackageVersion = m.Name, m.Version
		}
	}
	return made, scenarioJSON
}

// storedScenario is sanitised like all evidence, since an author may have put a secret in it after all.
func (r *run) storedScenario(s *scenario.Scenario) []byte {
	text, _ := json.MarshalIndent(s, "", "  ") // it came from JSON
	return []byte(evidence.NewSanitizer(r.settings.Secrets()...).Clean(string(text)) + "\n")
}

func uncovered(modes map[string]scenario.Mode) map[string]report.Coverage {
	all := map[string]report.Coverage{}
	for name, mode := range modes {
		all[name] = report.Uncovered(string(mode))
	}
	return all
}

func skipUpTo(r *report.Report, count int, why string) {
	for now := time.Now().UTC(); len(r.Stages) < count; {
		r.Stages = append(r.Stages, report.Stage{ID: report.StageOrder[len(r.Stages)], Status: report.StatusSkipped, StartedAt: now, EndedAt: now, Summary: why})
	}
}

func skipRemaining(r *report.Report, why string) { skipUpTo(r, len(report.StageOrder), why) }

// keepOnlySaved drops the mention of any file that is not on disk.
func keepOnlySaved(r *report.Report) {
	saved := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(r.Artifacts, name) })
	}
	for i := range r.Stages {
		stage := &r.Stages[i]
		if stage.ID == report.InstallDSH {
			stage.Artifacts = append(stage.Artifacts, hostLockFile)
		}
		stage.Artifacts = saved(stage.Artifacts)
		slices.Sort(stage.Artifacts)
		for j := range stage.Assertions {
			stage.Assertions[j].Evidence = saved(stage.Assertions[j].Evidence)
		}
	}
	for i := range r.Findings {
		r.Findings[i].Evidence = saved(r.Findings[i].Evidence)
	}
}

func isAboutHost(f report.Finding) bool {
	return f.Code == report.HostMixed || f.Code == report.HostPassedOver
}

func (a *attempt) warn(stage report.StageID, f report.Finding) {
	f.Stage = stage
	a.report.Findings = append(a.report.Findings, f)
}

func (a *attempt) warnAboutHost(host *wire.HostInfo) {
	for _, reason := range a.leg.host.PassedOver {
		a.warn(report.Resolve, report.HostPassedOver.Warnf("%s The run uses %s instead.", reason, a.leg.DSH).
			WithFix("To skip this search, add to dsh-testkit.yaml:\ndsh:\n  version: %s", a.leg.DSH))
	}
	var others []string
	for _, version := range slices.Sorted(maps.Keys(host.Foreign)) {
		others = append(others, fmt.Sprintf("%d at %s", host.Foreign[version], version))
	}
	if len(others) > 0 {
		mixed := report.HostMixed.Warnf("DSH %s installs as a mixture of versions: of its own packages, %s.", a.leg.DSH, strings.Join(others, " and "))
		mixed.Evidence = []string{hostLockFile}
		a.warn(report.InstallDSH, mixed)
	}
}

// warnAboutRun adds what takes a view of the whole plan: an untested backend, and allowances that nothing used.
func (a *attempt) warnAboutRun(result *wire.Result) {
	r, p := a.report, a.leg.plugin
	ran := r.Environment.Sandbox
	bothRun := len(p.Scenario.Sandbox) > 1 || a.getsTwin(a.leg, r) || len(p.Scenario.Sandbox) == 0 && a.leg.askedSandbox != ""
	if confined := r.Inventory.Confinement; confined != nil && !bothRun {
		other := map[bool]string{true: scenario.Landlock, false: scenario.Bwrap}[ran == scenario.Bwrap]
		untested := report.SandboxUntested.Warnf("The plugin confines child processes, and was tested under %s but not under %s.", ran, other)
		if confined.TempPath != "" && other == scenario.Bwrap {
			untested.Message += fmt.Sprintf(" It hands one %s, which bwrap's private /tmp hides unless that directory is bound.", confined.TempPath)
		}
		if len(p.Scenario.Sandbox) > 0 {
			untested = untested.WithFix("Set `sandbox: [landlock, bwrap]`, and pass --allow-user-namespaces.")
		}
		a.warn(report.Exercise, untested.At(report.Position{File: confined.File, Line: confined.Line}))
	}
	if a.Case != "" || report.VerdictOf(r.Stages) != report.Passed { // what did not run could not have used one
		return
	}
	for i, allowance := range p.Scenario.Allow.Findings {
		if !slices.Contains(result.UsedAllowances, i) && !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Matches(allowance.Code, allowance.Match) }) {
			at := report.Position{File: p.ScenarioFile, Line: p.ScenarioLines.Of(fmt.Sprintf("allow.findings.%d", i))}
			a.warn(report.Cleanup, report.AllowanceUnused.Warnf("The allowance of %s matched no finding.", allowance).At(at))
		}
	}
}
