package worker

import (
	"cmp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// lifecycle is what an attempt does, from top to bottom. A step pairs a collector with the judge of its facts.
var lifecycle = []stage{
	{id: report.Resolve, parts: []part{{tested, steps{check(resolve, judge.Resolve).of(facts.Subject)}}}},
	{id: report.InstallDSH, after: report.Resolve, parts: []part{{tested, steps{check(openHost, judge.Host)}}}},
	{id: report.Package, after: report.InstallDSH, parts: []part{{tested, append(packing, check(gitInstall, judge.GitInstall).of(facts.Subject))}, {oldVersion, packing}, {companions, packing}}},
	// The companions run alone first, so that nothing of theirs is charged to the plugin.
	{id: report.InstallPlugin, after: report.Package, parts: []part{{companions, slices.Concat(installing, using)}, {companions, listingFiles}, {first, installing}}},
	{id: report.Assemble, after: report.InstallPlugin, parts: []part{{first, assembling}}},
	{id: report.Boot, after: report.Assemble, parts: []part{{first, booting}}, keepsHost: true},
	{id: report.Register, after: report.Boot, parts: []part{{first, registering}}, keepsHost: true},
	{id: report.Exercise, after: report.Register, parts: []part{{first, exercising}, {first, restarting}}},
	{id: report.Update, after: report.InstallPlugin, skip: noUpdate, parts: []part{{newVersion, installing}, {tested, using}, {tested, restarting}, {tested, steps{check(nothing, judge.Updated)}}}},
	{id: report.Uninstall, skip: nothingToUninstall, parts: []part{{tested, removing}}},
	{id: report.Reboot, skip: notUninstalled, parts: []part{{tested, rebooting}}},
	{id: report.Recover, skip: nothingToRecover, parts: []part{{tested, slices.Concat(removing, rebooting)}}},
	{id: report.Cleanup, always: true, parts: []part{{tested, concluding}}},
}

var (
	packing     = steps{check(packAll, judge.Bundles)}
	installing  = steps{check(install, judge.Install)}
	assembling  = steps{check(assemble, judge.Assemble)}
	booting     = steps{check(boot, judge.Boot)}
	registering = steps{
		check(nothing, judge.Unchecked).of(facts.OldVersion),
		check(sandbox, judge.Sandbox).of(facts.Subject),
		check(registrations, judge.Registrations).of(facts.Subject),
		check(sessionsAfterUpdate, judge.Sessions).of(facts.Subject, facts.Control),
		check(routes, judge.Routes).of(facts.Subject, facts.OldVersion),
		check(visitPage, judge.Page).of(facts.Subject, facts.Control),
	}
	exercising = steps{
		check(turn, judge.Turn),
		check(declaredCalls, judge.Calls),
		check(settled, judge.Settled),
		check(ports, judge.Ports).of(facts.Subject),
		check(storedData, judge.StoredData).of(facts.Subject),
		check(conversation, judge.Conversation).of(facts.Subject, facts.Control, facts.Companions),
		// Guesses come after all that the scenario declares, which must find the plugin as its own calls left it.
		check(use, judge.Use).of(facts.Subject, facts.Control, facts.OldVersion),
		check(usePage, judge.PageUse).of(facts.Subject, facts.Control),
		check(day, judge.Day).of(facts.Subject),
		check(relist, judge.Relisted).of(facts.Subject),
		check(toggle, judge.Toggle).of(facts.Subject, facts.Control),
		check(useAgain("the plugin was switched off and on"), judge.UseAgain).of(facts.Subject),
	}
	restarting = steps{check(restart, judge.Restart).of(facts.Subject), check(useAgain("a restart"), judge.UseAgain).of(facts.Subject)}
	using      = slices.Concat(assembling, booting, registering, exercising)
	// stopping ends each part that leaves a host running, whether or not it has failed.
	stopping     = steps{check(stop, judge.Stop), check(installation, judge.Installation)}
	listingFiles = steps{check(files, judge.Residue)}
	removing     = slices.Concat(steps{check(remove, judge.Removal)}, listingFiles)
	rebooting    = steps{check(reboot, judge.Reboot), check(sessionsAfterRemoval, judge.Sessions), check(surface, judge.Surface)}
	concluding   = steps{check(network, judge.Network), check(canaryLeaks, judge.Canary), check(usage, judge.Usage).of(facts.Subject)}
)

// stage is one of the report's thirteen.
type stage struct {
	id report.StageID
	// after is the stage that must have run to its end, and skip gives any other reason not to run.
	after report.StageID
	skip  func(*attempt) string
	// always is for a stage that neither --case nor the time limit stops.
	always bool
	// keepsHost leaves the host running for the next stage.
	keepsHost bool
	parts     []part
}

// part is what one run does in a stage. whose gives nil when the attempt has no such run.
type part struct {
	whose func(*attempt) *run
	steps steps
}

// tested is the subject's run or, in the attempt that has no subject, the control's.
func tested(a *attempt) *run     { return a.tested }
func oldVersion(a *attempt) *run { return a.old }
func companions(a *attempt) *run { return a.companions }
func first(a *attempt) *run      { return cmp.Or(a.old, a.tested) }

const (
	earlierFailure    = "an earlier stage failed"
	refusedAsExpected = "the host refused to boot, as expected"
)

func noUpdate(a *attempt) string { return unless(a.old != nil, "no updateFrom") }

func nothingToUninstall(a *attempt) string {
	return cmp.Or(unless(a.installed, "nothing was installed"), unless(!a.refused, refusedAsExpected))
}

func notUninstalled(a *attempt) string {
	if a.completed[report.Uninstall] {
		return ""
	}
	return cmp.Or(nothingToUninstall(a), "the uninstall failed")
}

func nothingToRecover(a *attempt) string {
	return cmp.Or(unless(a.installed, "nothing to recover from"), unless(a.Scenario.Recovery.OnBootFailure != "none", "recovery.onBootFailure is none"))
}

// unless returns the reason when the condition does not hold.
func unless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}
