package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// account decides whom a result is charged to. Judges word every fault as the subject's; this is where the other runs differ.
func (p *Pass) account(record facts.Record) Result {
	switch p.role {
	case facts.Subject:
		for _, failure := range p.result.errors() {
			if *failure = p.inCircumstances(*failure, record); p.details.Subject.PackageName != "" {
				*failure = p.inEnvironment(*failure)
			}
		}
		return p.result
	case facts.OldVersion:
		return p.accountOldVersion()
	}
	if p.learnGap(record) {
		return Result{}
	}
	if p.role == facts.Companions {
		return p.onlyIfHalted(report.CompanionBroken, "The companion")
	}
	return p.result // the controller calls the host broken if the control has an error
}

// learnGap takes a check that fails without the subject for one that can say nothing about the subject.
func (p *Pass) learnGap(record facts.Record) bool {
	cause := p.gap.reason
	if failures := p.result.errors(); len(failures) > 0 && cause == "" {
		cause = strings.TrimSuffix(failures[0].Message, ".")
	}
	if p.key == "" || record.Interruption != nil && !record.Interruption.OfHost() {
		return false
	}
	switch {
	case cause == "" || p.gap.kind == notApplicable || p.gaps[p.key] != gap{}:
	case p.role == facts.Companions:
		p.gaps[p.key] = gap{unavailable, fmt.Sprintf("it does not work with the companions alone (%s)", cause)}
	case p.gap.kind == unavailable: // the profile or the machine, and not the host's version
		p.gaps[p.key] = p.gap
	default:
		p.gaps[p.key] = gap{lapsed, fmt.Sprintf("it does not work on DSH %s even for a bundle that does nothing (%s)", p.HostVersion, cause)}
	}
	return true
}

// accountOldVersion never charges the old version's faults to the new one.
func (p *Pass) accountOldVersion() Result {
	if p.stage == report.Package || p.stage == report.InstallPlugin {
		result := p.unusableFirstRun()
		if p.stage == report.InstallPlugin && p.plugin != nil {
			result.Summary = "installed the " + p.firstRun()
		}
		return result
	}
	result := Result{Summary: "done with the " + p.firstRun()}
	var warnings []report.Finding
	for _, fault := range p.result.errors() {
		if kind := fault.Code.Entry().Kind; kind != "" && !kind.BlamesPlugin() || fault.Code == report.RunTimeout {
			return Result{Items: []Item{{Findings: []report.Finding{*fault}}}, Flow: Halt}
		} else if kind != "" {
			warnings = append(warnings, report.OldVersionBroken.Warnf("The %s has a fault. %s", p.firstRun(), fault.Message))
		}
	}
	if result.Items = []Item{{Findings: warnings}}; p.result.Flow != Proceed {
		result.Flow, result.Summary = HaltExcused, "the "+p.firstRun()+" fails here"
	}
	return result
}

// onlyIfHalted drops a result unless it ends the run, and then restates it under a code that does not blame the subject.
func (p *Pass) onlyIfHalted(code report.Code, who string) Result {
	failures := p.result.errors()
	if p.result.Flow == Proceed || len(failures) == 0 {
		return Result{Flow: p.result.Flow}
	}
	fault := *failures[len(failures)-1]
	if p.plugin != nil {
		who += " " + p.plugin.Source.Input
	}
	if fault.Code.Entry().Kind.BlamesPlugin() && fault.Code != report.UpdateMismatch {
		fault = code.Errorf("%s fails by itself. %s", who, fault.Message)
	}
	return Result{Items: []Item{{Findings: []report.Finding{fault}}}, Flow: Halt}
}

var followsFromNetwork = []report.Code{
	report.BootFailed, report.BootTimeout, report.HostCrashed, report.HostUnresponsive, report.ChildFailed,
	report.ExpectationUnmet, report.TurnFailed, report.CallFailed, report.WrongAnswer, report.RouteFailed,
}

// inCircumstances adds to an error what else was seen around it, and that may be its real cause.
func (p *Pass) inCircumstances(f report.Finding, record facts.Record) report.Finding {
	restate := func(as report.Finding) report.Finding {
		p.exhausted, as.Evidence = true, f.Evidence
		return as.At(f.Position())
	}
	switch refused := p.refusedHosts(p.refused); {
	case !f.Code.Entry().Kind.BlamesPlugin() && f.Code != report.InternalError:
	case record.Exhausted != "" && p.stage == report.Package: // no user's machine packs it
		return restate(report.ContainerUnfit.Errorf("Packing used up the container's %s. %s", record.Exhausted, f.Message).
			WithFix("Build and pack the plugin outside the container, and test the tarball."))
	case record.Exhausted != "" && !p.exhausted:
		return restate(report.ResourceExhausted.Errorf("The plugin used up the container's %s. %s", record.Exhausted, f.Message))
	case len(refused) > 0 && slices.Contains(followsFromNetwork, f.Code):
		f.Message += " Before that, a connection to " + words.List(refused, 3) + " was refused; if the plugin needs it, add it to allow.network."
	}
	return f
}
