package controller

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// warn is the one way in for the controller's allowable findings.
func (a *attempt) warn(stage report.StageID, f report.Finding) {
	f.Stage = stage
	f, _ = a.leg.plugin.Scenario.Allow.Apply(f)
	a.warnings = append(a.warnings, f)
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
	if len(host.Undated) > 0 {
		undated := report.HostUndated.Warnf("DSH %s is not installed as it was released, but with today's versions: the registry gives no release dates for %s.",
			a.leg.DSH, words.List(host.Undated, 5))
		undated.Evidence = []string{hostLockFile}
		a.warn(report.InstallDSH, undated)
	}
}

func (a *attempt) warnAboutEngine(warnings []string) {
	for _, warning := range warnings {
		a.warn(report.InstallDSH, report.EngineWarned.Warnf("The engine warned as it made the container: %s", words.OneLine(warning)))
	}
}

// warnAboutRun adds what takes a view of the whole plan: an untested backend, and allowances that nothing used.
func (a *attempt) warnAboutRun(result *wire.Result) {
	r, s := a.report, &a.leg.plugin.Scenario
	bothRun := len(s.Sandbox) > 1 || a.getsTwin(a.leg, r) || len(s.Sandbox) == 0 && a.leg.askedSandbox != ""
	if confined := r.Inventory.Confinement; confined != nil && !bothRun {
		untested := dsh.UntestedBackend(r.Environment.Sandbox, *confined)
		if len(s.Sandbox) > 0 {
			untested = untested.WithFix("Set `sandbox: [landlock, bwrap]`, and pass --allow-user-namespaces.")
		}
		a.warn(report.Exercise, untested)
	}
	if a.Case == "" && report.VerdictOf(r.Stages) == report.Passed { // what did not run could not have used one
		a.warnAboutAllowances(result.UsedAllowances)
	}
}

func (a *attempt) warnAboutAllowances(usedByWorker []int) {
	p := a.leg.plugin
	// An allowance of this very warning is used only by the others, so its turn comes last.
	for _, ofThisWarning := range []bool{false, true} {
		for i, allowance := range p.Scenario.Allow.Findings {
			matches := func(f report.Finding) bool { return f.Matches(allowance.Code, allowance.Match) }
			used := slices.Contains(usedByWorker, i) || slices.ContainsFunc(slices.Concat(a.report.Findings, a.warnings), matches)
			if !used && (allowance.Code == string(report.AllowanceUnused)) == ofThisWarning {
				at := report.Position{File: p.ScenarioFile, Line: p.ScenarioLines.Of(fmt.Sprintf("allow.findings.%d", i))}
				a.warn(report.Cleanup, report.AllowanceUnused.Warnf("The allowance of %s matched no finding.", allowance).At(at))
			}
		}
	}
}
