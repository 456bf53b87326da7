package controller

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/caller/gateway"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/redact"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const (
	hostLockFile = "evidence/host-lock.yaml"
	// workerSlack is how long past its own limits a worker may take before it is killed.
	workerSlack = 15 * time.Second
)

// attempt is one leg in progress.
type attempt struct {
	*run
	leg    *leg
	task   string
	canary string
	store  *evidence.Store
	report *report.Report
	// stage is the one that has begun and not yet been reported.
	stage report.Stage
	// warnings are the controller's own findings.
	warnings   []report.Finding
	lacksLayer bool
}

// attempt runs one leg. Whatever goes wrong, it returns a whole report, with the evidence so far on disk.
func (r *run) attempt(l *leg, task, inputs string) *report.Report {
	started := time.Now()
	var layers []wire.Layer
	if l.plugin.Err == nil {
		layers = l.plugin.likelyLayers(l.askedSandbox)
	}
	for {
		a := &attempt{run: r, leg: l, task: task, canary: "canary" + rand.Text()}
		a.store = r.newStore(l.dir(), a.canary)
		var scenarioJSON []byte
		a.report, scenarioJSON = r.newReport(l, started)
		a.store.SaveExact(rundir.ScenarioFile, scenarioJSON)
		result, err := a.execute(layers)
		if err == nil && result.Needs != "" && !slices.Contains(layers, result.Needs) {
			layers = append(layers, result.Needs)
			if err = a.discardEvidence(); err == nil {
				continue
			}
		}
		if inputs != "" && !a.lacksLayer { // --resume tries such a leg again
			a.store.SaveExact(inputsFile, []byte(inputs))
		}
		a.conclude(result, err)
		return a.report
	}
}

func (r *run) newStore(dir, planted string) *evidence.Store {
	secrets := append(r.settings.Secrets(), canary.New(planted).Forms()...)
	return evidence.NewStore(filepath.Join(r.Dir, dir), redact.New(secrets...))
}

func (a *attempt) discardEvidence() error {
	names, err := a.store.Saved()
	for _, name := range names {
		err = errors.Join(err, os.Remove(filepath.Join(a.Dir, a.leg.dir(), name)))
	}
	return err
}

func (a *attempt) begin(id report.StageID) {
	a.stage = report.Stage{ID: id, Status: report.StatusPassed, StartedAt: time.Now().UTC()}
}

func (a *attempt) execute(layers []wire.Layer) (*wire.Result, error) {
	p := a.leg.plugin
	a.begin(report.Resolve)
	if finding, ok := errors.AsType[report.Finding](p.Err); ok && finding.Code == report.HostBroken {
		a.begin(report.InstallDSH)
	}
	if p.Err != nil {
		return nil, p.Err
	}
	if a.leg.askedSandbox == scenario.Bwrap && a.Runner == Docker && !a.UserNamespaces {
		return nil, report.SandboxUnavailable.Errorf("The bwrap leg did not run: it needs user namespaces, and a scenario cannot loosen the container.").
			WithFix("Pass --allow-user-namespaces (in the action: `allow-user-namespaces: 'true'`), which loosens only that leg's container.")
	}
	lifecycle := &wire.Lifecycle{
		Scenario: p.Scenario, ScenarioFile: p.ScenarioFile, ScenarioLines: p.ScenarioLines,
		Case: a.Case, Sandbox: a.leg.askedSandbox, Canary: a.canary, ComparesHosts: a.Comparison != nil,
	}
	uploads, err := a.openSources(lifecycle)
	if err != nil {
		return nil, Invalid(err)
	}
	a.begin(report.InstallDSH)
	b := a.baseFor(a.leg.node)
	s, err := b.prepareSetup(a.leg.target(), layers)
	a.describeHost(s.host.Host)
	if err == nil {
		err = a.checkGivenNode()
	}
	if err != nil {
		return nil, err
	}
	lifecycle.HostVersion, lifecycle.EarlierHostVersion = s.host.version(), s.earlierHost.version()
	lifecycle.Control, lifecycle.Layers, lifecycle.Missing, a.lacksLayer = s.control, s.layers, s.missing, len(s.missing) > 0
	limits := p.Scenario.Timeouts
	j := &job{
		spec: a.specOf(s), cleanup: limits.Cleanup.Duration(), limit: (limits.Overall + limits.Cleanup).Duration() + workerSlack,
		gateway: gateway.Config{Allowed: p.Scenario.Allow.Network, Canary: canary.New(a.canary)},
		session: wire.Session{
			Job: wire.Job{Lifecycle: lifecycle}, Event: a.absorb, Evidence: a.store.Save,
			Upload: func(name string, to io.Writer) error {
				if uploads[name] == nil {
					return fmt.Errorf("the worker asked for the unknown source %.40q", name)
				}
				return uploads[name](to)
			},
		},
	}
	result, err := b.do(j)
	a.warnAboutEngine(j.warnings)
	a.report.Environment.ImageID = j.imageID
	return result, err
}

func (a *attempt) openSources(lifecycle *wire.Lifecycle) (map[string]source.Upload, error) {
	uploads := map[string]source.Upload{}
	for i, s := range a.leg.plugin.sources() {
		opened, upload, err := s.Open(a.realDir())
		if err != nil {
			return nil, err
		}
		if upload != nil {
			opened.Upload = fmt.Sprint("source-", i)
			uploads[opened.Upload] = upload
		}
		switch s {
		case a.leg.plugin.Subject:
			lifecycle.Subject = &opened
		case a.leg.plugin.UpdateFrom:
			lifecycle.UpdateFrom = &opened
		default:
			lifecycle.With = append(lifecycle.With, opened)
		}
	}
	return uploads, nil
}

func (a *attempt) describeHost(host *wire.HostInfo) {
	if host == nil {
		return
	}
	env := &a.report.Environment
	env.Node, env.Pnpm, env.Platform, env.Arch = host.Node, host.Pnpm, host.Platform, host.Arch
	a.report.DSH.Version = host.Version
	a.report.DSH.LockDigest = report.Digest([]byte(host.Lock))
	if host.Integrity != "" {
		a.report.DSH.Integrity = &host.Integrity
	}
	a.store.SaveExact(hostLockFile, []byte(host.Lock))
	a.warnAboutHost(host)
}

// absorb takes over what only the worker knows.
func (a *attempt) absorb(event wire.Event) {
	if event.Begun != "" {
		a.begin(event.Begun)
		a.Progress.Step(a.task, string(event.Begun))
	}
	seen, r := event.Report, a.report
	if seen == nil {
		return
	}
	r.Usage, r.WorkingCalls = seen.Usage, seen.WorkingCalls
	r.Stages, r.Findings, r.Inventory, r.Residue, r.Network = seen.Stages, seen.Findings, seen.Inventory, seen.Residue, seen.Network
	r.ObserverCoverage, r.CheckCoverage, r.Environment.Sandbox = seen.ObserverCoverage, seen.CheckCoverage, seen.Environment.Sandbox
	seen.Subject.Input, seen.Subject.Kind, seen.Subject.Mutable = r.Subject.Input, r.Subject.Kind, r.Subject.Mutable
	seen.Subject.NodeRange = cmp.Or(r.Subject.NodeRange, seen.Subject.NodeRange) // only the worker reads the manifest of a remote source
	if seen.Subject.PackageName != "" {
		r.Subject = seen.Subject
	}
}

// conclude completes the report. A stream that was cut, or that lacks a stage, is never a pass.
func (a *attempt) conclude(result *wire.Result, err error) {
	r := a.report
	if err == nil && result.Failure != nil {
		err = *result.Failure
	} else if err == nil && len(r.Stages) != len(report.StageOrder) {
		err = report.WorkerLost.Errorf("The worker ended after %d of the stages.", len(r.Stages))
	}
	if failure, ok := errors.AsType[preparationError](err); ok {
		for name, log := range failure.logs {
			if name = path.Dir(name) + "/prepare-" + path.Base(name); len(log) > 0 {
				a.store.Save(name, bytes.NewReader(log))
				a.stage.Artifacts = append(a.stage.Artifacts, name)
			}
		}
		slices.Sort(a.stage.Artifacts)
	}
	saved, storeErr := a.store.Saved()
	if err = cmp.Or(err, storeErr); err != nil {
		a.fail(a.Explain(err))
	} else {
		a.warnAboutRun(result)
		a.excuseExcludedNode()
	}
	r.Findings = append(r.Findings, a.warnings...)
	r.Artifacts, r.Verdict, r.EndedAt = saved, report.VerdictOf(r.Stages), time.Now().UTC()
	if _, invalid := errors.AsType[InvalidError](err); invalid {
		r.Verdict = report.Invalid
	}
	r.Scenario.Name = cmp.Or(r.Scenario.Name, r.Subject.PackageName)
	report.SortFindings(r.Findings)
	keepOnlySaved(r)
	a.store.CleanStrings(r)
}

// fail charges a fault of the machinery to the stage that was under gate.
func (a *attempt) fail(finding report.Finding) {
	r := a.report
	at := slices.Index(report.StageOrder, a.stage.ID)
	if len(r.Stages) == len(report.StageOrder) {
		at = len(r.Stages) - 1
	} else {
		at = max(at, len(r.Stages))
		skipUpTo(r, at, "the run ended before it")
		a.stage.ID = report.StageOrder[at]
		a.stage.End(time.Now())
		r.Stages = append(r.Stages, a.stage)
		skipRemaining(r, "the run ended before it")
	}
	stage := &r.Stages[at]
	finding.Stage, finding.Evidence = stage.ID, stage.Artifacts
	stage.Add(finding)
	r.Findings = slices.Insert(r.Findings, 0, finding)
}
