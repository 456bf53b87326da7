package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// control is what happens without the plugin under test. The control run records it, and companions add to it.
type control struct {
	Host *dsh.Baseline
	// Gaps says, for each check that does not work even so, why.
	Gaps map[string]string
	// Scaffolding holds the patterns of the files that appear anyway, and Patches the digests of the user's patches.
	Scaffolding map[string]bool
	Patches     map[string]string
	Contacts    map[string]bool
	Strays      []string
	Page        *page.Facts
}

// role says whose lifecycle is running. Only the subject's is judged.
type role int

const (
	asSubject role = iota
	asControl
	asCompanions
	asOldVersion
)

// lifecycle is one attempt.
type lifecycle struct {
	*site
	*wire.Lifecycle
	recorder
	control control
	result  wire.Result

	host         *dsh.Host
	subject, old *facts.Package
	companions   []*facts.Package

	role role
	// trial is the plugin that is installed now, and live the host while it runs.
	trial *dsh.Trial
	live  *liveHost
	// spare is the next host, started early so that its modules load while other work goes on.
	spare    *dsh.Instance
	sessions []savedSession
	files    fileRecord
	seen     sightings
	// installed says that there is something to uninstall; refused, that the host refused to boot as expected.
	installed, refused bool
}

func newLifecycle(s *site, job *wire.Lifecycle) *lifecycle {
	l := &lifecycle{site: s, Lifecycle: job}
	l.recorder = recorder{emit: s.link.Emit, allowances: job.Scenario.Allow.Findings, enrich: l.enrich}
	l.control = control{Host: dsh.NewBaseline(), Gaps: map[string]string{}, Scaffolding: map[string]bool{}, Contacts: map[string]bool{}}
	l.files.writers = map[string]dsh.Write{}
	if job.Subject == nil {
		l.role = asControl
	}
	if !l.reaches(report.Update) { // a run that stops before the update would test the old version alone
		l.UpdateFrom = nil
	}
	s.runner.limit, s.runner.canary, s.runner.ended = job.Scenario.Timeouts.Install.Duration(), canary.New(job.Canary), l.commandEnded
	l.startCoverage()
	return l
}

// run is the stage sequence.
func (l *lifecycle) run(ctx context.Context) *wire.Result {
	limit := l.Scenario.Timeouts.Overall.Duration()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, report.RunTimeout.Errorf("The attempt did not finish in %s (timeouts.overallMs).", limit))
	defer cancel()

	const earlierFailure, refusedAsExpected = "an earlier stage failed", "the host refused to boot, as expected"
	ok := true
	next := func(id report.StageID, step func(context.Context) error) {
		ok = l.runStage(ctx, id, unless(ok, earlierFailure), step) && ok
	}
	next(report.Resolve, l.resolve)
	next(report.InstallDSH, l.openHost)
	next(report.Package, l.packAll)
	next(report.InstallPlugin, l.installFirst)

	why := unless(ok, earlierFailure)
	for _, stage := range l.useStages() {
		if !l.runStage(ctx, stage.id, why, l.useStage(stage)) {
			why = cmp.Or(why, unless(!l.refused, refusedAsExpected), unless(l.old == nil, "the old version did not get this far"), earlierFailure)
		}
	}
	l.runStage(ctx, report.Update, cmp.Or(unless(l.UpdateFrom != nil, "no updateFrom"), unless(ok, earlierFailure)), l.update)

	why = cmp.Or(unless(l.installed, "nothing was installed"), unless(!l.refused, refusedAsExpected))
	removed := l.runStage(ctx, report.Uninstall, why, l.uninstall)
	l.runStage(ctx, report.Reboot, cmp.Or(why, unless(removed, "the uninstall failed")), l.reboot)
	l.runStage(ctx, report.Recover, cmp.Or(
		unless(l.installed, "nothing to recover from"),
		unless(l.Scenario.Recovery.OnBootFailure != "none", "recovery.onBootFailure is none"),
	), l.recoverProfile)

	l.begin(report.Cleanup)
	l.cleanUp()
	l.end()
	l.result.UsedAllowances = l.used
	if l.role == asControl {
		l.result.Control, _ = json.Marshal(l.control) // plain data
	}
	return &l.result
}

// runStage runs one stage, or skips it for the given reason. It reports whether later stages can build on it.
func (l *lifecycle) runStage(ctx context.Context, id report.StageID, skipBecause string, step func(context.Context) error) bool {
	skipBecause = cmp.Or(
		unless(l.reaches(id), fmt.Sprintf("--case %s stops before it", l.Case)),
		unless(ctx.Err() == nil, "the attempt ran out of time"),
		unless(l.result.Needs == "", "the attempt starts again with more in its image"),
		skipBecause,
	)
	if skipBecause != "" {
		l.skip(id, skipBecause)
		return false
	}
	l.begin(id)
	defer l.end()
	err := step(ctx)
	if err != nil && !errors.Is(err, errReported) {
		l.add(findingOf(err))
	}
	return err == nil
}

// errReported ends a stage whose outcome is already in the report.
var errReported = errors.New("already reported")

func (l *lifecycle) reaches(id report.StageID) bool {
	return l.Case == "" || slices.Index(report.StageOrder, id) <= slices.Index(report.StageOrder, l.Case)
}

func (l *lifecycle) cleanUp() {
	l.discardHosts()
	process.KillAll()
	l.judgeNetwork()
	l.judgeCanary()
	l.summarize("no process is left")
}

// unless returns the reason when the condition does not hold.
func unless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}
