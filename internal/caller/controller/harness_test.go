package controller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const olderHost, newestHost = "0.1.0", "0.2.0"

// fakeEngine starts workers that speak the wire protocol in this process. By default every job succeeds.
type fakeEngine struct {
	t        *testing.T
	ctx      context.Context
	options  Options
	cacheDir string
	registry *registrytest.Server

	describeErr, prepareErr, disposeErr error
	warnings                            []string
	// givenNode is the version in every image, when it is set.
	givenNode string
	foreign   map[string]int
	undated   []string
	// work may answer a job in the worker's place. With nil the job succeeds.
	work func(w *fakeWorker) *wire.Result

	mu   sync.Mutex
	jobs []string
	// running counts the workers that are not disposed of.
	running int
}

func newEngine(t *testing.T) *fakeEngine {
	e := &fakeEngine{t: t, ctx: t.Context(), cacheDir: t.TempDir(), options: Options{Runner: Docker, HostResolution: AsOfRelease, Progress: silent{}}}
	e.useNewRegistry()
	return e
}

func (e *fakeEngine) useNewRegistry() {
	e.registry = registrytest.New(e.t)
	e.registry.Handle("/"+dsh.PackageName, registrytest.Text(fmt.Sprintf(`{"dist-tags": {"latest": %q}, "versions": {%q: {}, %[1]q: {}}}`, newestHost, olderHost)))
}

func (e *fakeEngine) controller() *Controller {
	e.options.Environ = []string{"npm_config_globalconfig=" + os.DevNull, "npm_config_userconfig=" + os.DevNull, "npm_config_registry=" + e.registry.URL}
	e.options.Getenv = func(name string) string { return map[string]string{"DSH_TESTKIT_CACHE": e.cacheDir}[name] }
	c, err := New(e.ctx, e.options)
	must(e.t, err)
	c.newRunner = func(node int) Runner { return fakeRunner{e, node} }
	return c
}

// run carries out a plan in a controller of its own, and checks what holds of every run.
func (e *fakeEngine) run(plan *Plan) *report.Report {
	e.t.Helper()
	if plan.Output == "" {
		plan.Output = filepath.Join(e.t.TempDir(), "out")
	}
	c := e.controller()
	defer c.Close()
	_, dir, err := c.Run(plan)
	must(e.t, err)
	r, err := report.Load(filepath.Join(dir, report.FileName))
	must(e.t, err)
	if len(r.Stages) != len(report.StageOrder) || e.running != 0 {
		e.t.Errorf("the report has %d stages, and %d workers are left", len(r.Stages), e.running)
	}
	for _, name := range r.Artifacts {
		_, err := os.Stat(filepath.Join(dir, name))
		must(e.t, err)
	}
	return r
}

// takeJobs returns the jobs of one kind since the last call, sorted.
func (e *fakeEngine) takeJobs(kind string) string {
	jobs := slices.DeleteFunc(e.jobs, func(job string) bool { return !strings.HasPrefix(job, kind) })
	e.jobs = nil
	slices.Sort(jobs)
	return strings.Join(jobs, ", ")
}

type fakeRunner struct {
	*fakeEngine
	node int
}

func (r fakeRunner) Describe(context.Context) (runner.Platform, error) {
	name := fmt.Sprint("node-", r.node)
	return runner.Platform{Image: name, Identity: name, WorkerDigest: "worker", Isolated: true}, r.describeErr
}

func (fakeRunner) Capacity(context.Context) int                 { return 1 }
func (r fakeRunner) Prepare(context.Context, runner.Spec) error { return r.prepareErr }
func (fakeRunner) Close()                                       {}

func (r fakeRunner) Start(ctx context.Context, _ runner.Spec) (*runner.Worker, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running++
	ours, theirs := net.Pipe()
	w := &fakeWorker{fakeRunner: r, stream: theirs}
	var serving sync.WaitGroup
	serving.Go(w.serve)
	return &runner.Worker{Stream: ours, Warnings: r.warnings, Dispose: func(context.Context) (string, error) {
		_ = ours.Close()
		serving.Wait()
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.running--; w.Client != nil && w.hasPlugin() {
			return "it was killed", r.disposeErr
		}
		return "it ended", nil
	}}, nil
}

type fakeWorker struct {
	fakeRunner
	*wire.Client
	stream net.Conn
	seen   report.Report
}

func (w *fakeWorker) hasPlugin() bool {
	return w.Job.Lifecycle != nil && w.Job.Lifecycle.Subject != nil
}

func (w *fakeWorker) serve() {
	var err error
	if w.Client, err = wire.Connect(w.stream); err != nil {
		return
	}
	w.mu.Lock()
	w.jobs = append(w.jobs, w.jobName())
	w.mu.Unlock()
	var result *wire.Result
	if w.work != nil {
		result = w.work(w)
	}
	if result == nil {
		result = w.succeed()
	}
	w.Emit(wire.Event{Result: result})
}

func (w *fakeWorker) jobName() string {
	switch job := w.Job; {
	case job.InstallHost != nil:
		return fmt.Sprintf("host %s on %d", job.InstallHost.Name, w.node)
	case w.hasPlugin():
		return strings.TrimSpace(fmt.Sprintf("plugin on %d %s", w.node, job.Lifecycle.Sandbox))
	case job.Lifecycle != nil:
		return "control " + job.Lifecycle.HostVersion
	}
	return "layer " + string(w.Job.FetchLayer)
}

func (w *fakeWorker) succeed() *wire.Result {
	if w.Job.Lifecycle != nil {
		return w.finish()
	}
	version := ""
	if spec := w.Job.InstallHost; spec != nil {
		version = cmp.Or(HostName(spec.Name).Version(), semver.MustParse(newestHost)).String()
	}
	if tar, err := w.Layer(); err == nil {
		_, _ = io.WriteString(tar, w.jobName())
		_ = tar.Close()
	}
	return &wire.Result{Host: &wire.HostInfo{Version: version, Node: cmp.Or(w.givenNode, fmt.Sprintf("v%d.20.0", w.node)), Lock: "lock", Foreign: w.foreign, Undated: w.undated}}
}

// passUpTo reports the stages before one as passed, and begins that one.
func (w *fakeWorker) passUpTo(id report.StageID) {
	for _, earlier := range report.StageOrder[len(w.seen.Stages):slices.Index(report.StageOrder, id)] {
		w.seen.Stages = append(w.seen.Stages, report.Stage{ID: earlier, Status: report.StatusPassed})
	}
	w.Emit(wire.Event{Report: &w.seen})
	w.Emit(wire.Event{Begun: id})
}

// finish reports a whole lifecycle, with the findings at its boot.
func (w *fakeWorker) finish(findings ...report.Finding) *wire.Result {
	w.passUpTo(report.Cleanup)
	w.seen.Stages = append(w.seen.Stages, report.Stage{ID: report.Cleanup, Status: report.StatusPassed})
	for _, f := range findings {
		f.Stage = report.Boot
		w.seen.Stages[slices.Index(report.StageOrder, f.Stage)].Add(f)
		w.seen.Findings = append(w.seen.Findings, f)
	}
	w.Emit(wire.Event{Report: &w.seen})
	return &wire.Result{Control: []byte(`{}`)}
}

// withPlugin answers only the jobs that have a plugin in them.
func withPlugin(work func(w *fakeWorker) *wire.Result) func(*fakeWorker) *wire.Result {
	return func(w *fakeWorker) *wire.Result {
		if !w.hasPlugin() {
			return nil
		}
		return work(w)
	}
}

var failsToBoot = withPlugin(func(w *fakeWorker) *wire.Result { return w.finish(report.BootFailed.Errorf("It threw.")) })

type silent struct{}

func (silent) Step(_, _ string) {}
func (silent) Done(_, _ string) {}

const onNewestHost = "dsh: {version: " + newestHost + "}\n"

// newPlugin makes a plugin from the keys of its scenario and further fields of its manifest.
func newPlugin(t *testing.T, keys string, fields ...string) *Plugin {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte("{"+strings.Join(append(fields, `"name": "dsh-sample", "version": "1.0.0"`), ", ")+"}"), 0o600))
	subject, err := source.Parse(".", source.Options{Dir: dir})
	must(t, err)
	file, err := scenario.Parse(scenario.FileName, []byte("schemaVersion: 1\n"+keys))
	must(t, err)
	return &Plugin{
		Subject: subject, Scenario: file.Scenario, ScenarioFile: file.Path, ScenarioLines: file.Lines,
		Command: func(on Matrix) string { return fmt.Sprint(on) },
	}
}

func planOf(plugins ...*Plugin) *Plan { return &Plan{Plugins: plugins, Batch: len(plugins) > 1} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantPhrase(t *testing.T, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Errorf("%q is not in %q", phrase, text)
	}
}

// wantResult checks the verdict and every finding's code.
func wantResult(t *testing.T, r *report.Report, verdict report.Verdict, codes ...report.Code) {
	t.Helper()
	if r.Verdict != verdict || !slices.EqualFunc(r.Findings, codes, func(f report.Finding, code report.Code) bool { return f.Code == code }) {
		t.Fatalf("got %s with %#v\nwant %s with %s", r.Verdict, r.Findings, verdict, codes)
	}
}
