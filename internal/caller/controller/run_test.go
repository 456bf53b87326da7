package controller

import (
	"cmp"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func TestRun_WarmRunNeedsOneWorkerAndNoRegistry(t *testing.T) {
	e := newEngine(t)
	wantResult(t, e.run(planOf(newPlugin(t, onNewestHost))), report.Passed)
	wantEqual(t, "cold", e.takeJobs(""), "control 0.2.0, host 0.2.0 on 26, plugin on 26")
	requests := len(e.registry.Requests())
	wantResult(t, e.run(planOf(newPlugin(t, onNewestHost))), report.Passed)
	wantEqual(t, "warm", e.takeJobs(""), "plugin on 26")
	wantEqual(t, "requests", len(e.registry.Requests()), requests)
}

func TestRun_AttemptsThatDisagreeAreFlakyWhateverIsAllowed(t *testing.T) {
	e, attempts := newEngine(t), 0
	e.work = withPlugin(func(w *fakeWorker) *wire.Result {
		if attempts++; attempts == 2 {
			return failsToBoot(w)
		}
		return nil
	})
	p := newPlugin(t, onNewestHost+"allow: {findings: [{code: run.flaky, reason: known}]}")
	p.Attempts = 3
	wantResult(t, e.run(planOf(p)), report.Flaky, report.BootFailed, report.AttemptsDisagree, report.AllowanceUnused)
}

func TestRun_BadEntryOfABatchDoesNotStopTheOthers(t *testing.T) {
	good, bad := newPlugin(t, onNewestHost), newPlugin(t, "dsh: {version: 9.9.9}")
	good.Label, bad.Label = "good", "bad"
	r := newEngine(t).run(planOf(bad, good))
	wantResult(t, r, report.Invalid, report.InvalidInput)
	wantEqual(t, "the other entry", r.Legs[1].Verdict, report.Passed)
}

func TestRun_BwrapNeedsConsent(t *testing.T) {
	e := newEngine(t)
	wantResult(t, e.run(planOf(newPlugin(t, onNewestHost+"sandbox: [landlock, bwrap]"))), report.Unsupported, report.SandboxUnavailable)
	wantEqual(t, "jobs", e.takeJobs("plugin"), "plugin on 26 landlock")
}

func TestRun_ConfiningPluginGetsBothBackendsWithConsent(t *testing.T) {
	e := newEngine(t)
	e.options.UserNamespaces = true
	e.work = withPlugin(func(w *fakeWorker) *wire.Result {
		if confines(w); w.Job.Lifecycle.Sandbox == scenario.Bwrap {
			return failsToBoot(w)
		}
		return nil
	})
	r := e.run(planOf(newPlugin(t, onNewestHost)))
	wantResult(t, r, report.Failed, report.BootFailed)
	wantPhrase(t, r.Findings[0].Message, "It fails under bwrap and passes under landlock. It threw. bwrap gives a confined child an empty private /tmp")
}

func confines(w *fakeWorker) *wire.Result {
	w.seen.Environment.Sandbox = cmp.Or(w.Job.Lifecycle.Sandbox, scenario.Landlock)
	w.seen.Inventory.Confinement = &report.Confinement{TempPath: "/tmp/cache"}
	return nil
}

func TestRun_OwnWarningsCanBeAllowed(t *testing.T) {
	for code, cause := range map[report.Code]func(*fakeEngine){
		report.HostMixed:       func(e *fakeEngine) { e.foreign = map[string]int{"0.3.0": 2} },
		report.HostUndated:     func(e *fakeEngine) { e.undated = []string{"left-pad"} },
		report.HostPassedOver:  func(e *fakeEngine) { e.work = breakHosts(newestHost) },
		report.SandboxUntested: func(e *fakeEngine) { e.work = withPlugin(confines) },
		report.EngineWarned:    func(e *fakeEngine) { e.warnings = []string{"Your kernel does not support swap limits."} },
	} {
		t.Run(string(code), func(t *testing.T) {
			e := newEngine(t)
			cause(e)
			wantResult(t, e.run(planOf(newPlugin(t, ""))), report.Passed, code)
			r := e.run(planOf(newPlugin(t, fmt.Sprintf("allow: {findings: [{code: %s, reason: known}]}", code))))
			wantResult(t, r, report.Passed, code)
			wantPhrase(t, r.Findings[0].Message, "(Allowed: known)")
		})
	}
}

func TestRun_UnusedAllowance(t *testing.T) {
	const leak = "  - {code: toggle.leak, reason: known}\n"
	e := newEngine(t)
	r := e.run(planOf(newPlugin(t, "allow:\n  findings:\n"+leak)))
	wantResult(t, r, report.Passed, report.AllowanceUnused)
	wantEqual(t, "the place", r.Findings[0].Position().String(), "dsh-testkit.yaml:4")

	r = e.run(planOf(newPlugin(t, "allow:\n  findings:\n  - {code: scenario.allowance-unused, reason: only on old hosts}\n"+leak)))
	wantResult(t, r, report.Passed, report.AllowanceUnused)
	wantPhrase(t, r.Findings[0].Message, "toggle.leak matched no finding. (Allowed: only on old hosts)")

	e.work = withPlugin(func(w *fakeWorker) *wire.Result {
		result := w.finish()
		result.UsedAllowances = []int{0}
		return result
	})
	wantResult(t, e.run(planOf(newPlugin(t, "allow:\n  findings:\n"+leak))), report.Passed)
}

func TestRun_AnotherRegistryIsAnotherHost(t *testing.T) {
	e, keys := newEngine(t), map[string]bool{}
	for range 2 {
		e.useNewRegistry()
		key, err := e.controller().CacheKey(planOf(newPlugin(t, onNewestHost)))
		must(t, err)
		keys[key] = true
		e.run(planOf(newPlugin(t, "")))
		wantEqual(t, "jobs", e.takeJobs("host"), "host 0.2.0 on 26")
	}
	wantEqual(t, "distinct cache keys", len(keys), 2)
}

func TestRun_FailedFetchOfChromiumIsNeverKept(t *testing.T) {
	e, output := newEngine(t), filepath.Join(t.TempDir(), "out")
	batch := func() *Plan {
		return &Plan{Plugins: []*Plugin{newPlugin(t, onNewestHost, `"dsh": {"client": {}}`)}, Batch: true, Resume: true, Output: output}
	}
	e.work = func(w *fakeWorker) *wire.Result {
		if w.Job.FetchLayer == "" {
			return nil
		}
		return &wire.Result{Failure: new(report.EngineUnavailable.Errorf("apt failed."))}
	}
	wantPhrase(t, fmt.Sprint(e.controller().Prepare(batch())), "Chromium could not be fetched")
	e.run(batch())
	e.takeJobs("")

	e.work = nil
	e.run(batch())
	wantEqual(t, "jobs once the mirror is back", e.takeJobs(""), "control 0.2.0, layer browser, plugin on 26")
	must(t, e.controller().Prepare(batch()))
	e.run(batch())
	wantEqual(t, "jobs after that", e.takeJobs(""), "")
}
