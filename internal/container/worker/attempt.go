package worker

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/builder"
	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// attempt is one leg in progress: the runs that it is made of, and the one home that they share.
type attempt struct {
	*environment
	*wire.Lifecycle
	tested, old, companions *run

	host, earlierHost *dsh.Host
	control           control
	judge             *judge.Attempt
	report            *builder.Builder
	result            wire.Result
	// evidence takes the facts as they come, so that a cut stream still leaves them.
	evidence io.WriteCloser

	stage     report.StageID
	completed map[report.StageID]bool
	// installed says that there is something to uninstall; refused, that the host refused to boot as expected.
	installed, refused bool

	// live is the host while it runs, and spare the next one, started early so that its modules load while other work goes on.
	live  *liveHost
	spare *dsh.Instance
	// sessions are those that a later boot must be able to open.
	sessions []savedSession
	// probed is what the probes of all hosts so far have seen of the machine.
	probed dsh.Notes
	disk   diskHistory
	// guessed is nil until the first guess.
	guessed *guessEffects
}

// control is what the control's attempt hands to later ones.
type control struct {
	Records []facts.Record
	// The host's own modules, which a waiting process can load ahead: those of a boot with an agent, and of one without.
	ModulesInUse, ModulesAtRest []string
}

// runAttempt takes a leg through the lifecycle.
func runAttempt(ctx context.Context, e *environment, job *wire.Lifecycle) (*wire.Result, error) {
	a := &attempt{environment: e, Lifecycle: job, report: builder.New(&job.Scenario), completed: map[report.StageID]bool{}}
	if err := a.open(); err != nil {
		return &a.result, err
	}
	limit := a.Scenario.Timeouts.Overall
	ctx, cancel := context.WithTimeoutCause(ctx, limit.Duration(), &facts.Interruption{Kind: facts.AttemptTimedOut, Limit: limit})
	defer cancel()
	for _, stage := range lifecycle {
		a.runStage(ctx, stage)
	}
	a.result.UsedAllowances = a.report.UsedAllowances
	err := a.evidence.Close()
	if a.tested.role == facts.Control && err == nil {
		a.result.Control, err = json.Marshal(a.control, facts.Encoding)
	}
	return &a.result, err
}

func (a *attempt) open() (err error) {
	if a.Subject == nil {
		a.tested = a.newRun(facts.Control)
	} else if err := a.openRuns(); err != nil {
		return err
	}
	setting := facts.Setting{
		Scenario: a.Scenario, ScenarioFile: a.ScenarioFile, ScenarioLines: a.ScenarioLines, HostVersion: a.HostVersion, Sandbox: a.Sandbox, Isolated: a.Isolated,
		Home: filepath.Dir(a.watched[dshHome]), EarlierHostVersion: a.EarlierHostVersion,
	}
	if a.judge, err = judge.NewAttempt(setting, a.control.Records, a.readSource); err != nil {
		return err
	}
	for _, r := range a.runs() {
		r.judge = a.judge
	}
	a.addEarlierHost()
	if a.evidence, err = a.link.Evidence(facts.File); err == nil {
		writeLines(a.evidence, setting)
	}
	return err
}

func (a *attempt) openRuns() error {
	a.tested = a.newRun(facts.Subject, *a.Subject)
	if a.UpdateFrom != nil && a.reaches(report.Update) { // a run that stops before the update would test the old version alone
		a.old = a.newRun(facts.OldVersion, *a.UpdateFrom)
	}
	if len(a.With) > 0 {
		a.companions = a.newRun(facts.Companions, a.With...)
	}
	return json.Unmarshal(a.Control, &a.control, facts.Encoding)
}

func (a *attempt) runStage(ctx context.Context, s stage) {
	if why := a.whyNot(ctx, s); why != "" {
		a.report.Skip(s.id, why, time.Now())
		return
	}
	a.stage = s.id
	a.link.Emit(wire.Event{Begun: s.id})
	a.report.Begin(s.id, time.Now())
	flow := judge.Proceed
	for _, part := range s.parts {
		if r := part.whose(a); r != nil && flow == judge.Proceed {
			flow = r.takeAll(ctx, part.steps, s.keepsHost && s.id != a.Case)
		}
	}
	a.completed[s.id], a.refused = flow == judge.Proceed, a.refused || flow == judge.HaltAsExpected
	a.report.End(a.judge.Details(), time.Now())
	a.link.Emit(wire.Event{Report: &a.report.Report})
}

// whyNot returns the reason to skip a stage, or "".
func (a *attempt) whyNot(ctx context.Context, s stage) string {
	switch {
	case s.always:
		return ""
	case !a.reaches(s.id):
		return fmt.Sprintf("--case %s stops before it", a.Case)
	case ctx.Err() != nil:
		return "the attempt ran out of time"
	case a.result.Needs != "":
		return "the attempt starts again with more in its image"
	case s.skip != nil && s.skip(a) != "":
		return s.skip(a)
	case s.after == "" || a.completed[s.after]:
		return ""
	case a.refused:
		return refusedAsExpected
	case a.old != nil && a.completed[report.InstallPlugin]:
		return "the old version did not get this far"
	}
	return earlierFailure
}

func (a *attempt) reaches(id report.StageID) bool {
	return a.Case == "" || slices.Index(report.StageOrder, id) <= slices.Index(report.StageOrder, a.Case)
}

func (a *attempt) save(record facts.Record) {
	if writeLines(a.evidence, record); record.Role == facts.Control {
		a.control.Records = append(a.control.Records, record)
	}
}

// writeLines drops errors: the values have been encoded before, and without a controller there is nobody to tell.
func writeLines[T any](to io.Writer, values ...T) {
	for _, value := range values {
		line, _ := json.Marshal(value, facts.Encoding)
		_, _ = to.Write(append(line, '\n'))
	}
}

func (a *attempt) runs() []*run {
	return slices.DeleteFunc([]*run{a.companions, a.old, a.tested}, func(r *run) bool { return r == nil })
}

// readSource finds the package that a judge has as a fact, and reads one of its files.
func (a *attempt) readSource(wanted *facts.Package, file string) []byte {
	for _, r := range a.runs() {
		for _, plugin := range r.plugins {
			if plugin.Source.Input == wanted.Source.Input && plugin.Tarball == wanted.Tarball {
				return plugin.Read(file)
			}
		}
	}
	return nil
}
