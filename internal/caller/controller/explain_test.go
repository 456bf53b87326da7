package controller

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/registry/registrytest"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func TestRun_FaultsOfTheMachineryNeverBlameThePlugin(t *testing.T) {
	for name, test := range map[string]struct {
		breakIt func(e *fakeEngine)
		code    report.Code
		says    string
	}{
		"no engine": {func(e *fakeEngine) { e.describeErr = errors.New("no engine answers") }, report.EngineUnavailable, "No engine answers."},
		"refused token": {func(e *fakeEngine) {
			e.registry.Handle("/"+dsh.PackageName, registrytest.Status(http.StatusUnauthorized))
		}, report.RegistryUnavailable, "401"},
		"registry without the host": {func(e *fakeEngine) {
			e.registry.Handle("/"+dsh.PackageName, registrytest.Status(http.StatusNotFound))
		}, report.RegistryUnavailable, "does not have the host"},
		"full disk": {func(e *fakeEngine) { e.prepareErr = errors.New("write layer: No space left on device") }, report.DiskFull, "cache prune"},
		"cache below a file": {func(e *fakeEngine) {
			must(e.t, os.WriteFile(filepath.Join(e.cacheDir, "file"), nil, 0o600))
			e.cacheDir = filepath.Join(e.cacheDir, "file", "cache")
		}, report.DiskUnwritable, "Set DSH_TESTKIT_CACHE"},
		"read-only cache under the runner": {func(e *fakeEngine) {
			e.prepareErr = &fs.PathError{Op: "open", Path: filepath.Join(e.cacheDir, "docker", "locks", "image"), Err: syscall.EROFS}
		}, report.DiskUnwritable, "Set DSH_TESTKIT_CACHE"},
		"cut stream": {func(e *fakeEngine) {
			e.work = withPlugin(func(w *fakeWorker) *wire.Result {
				_ = w.stream.Close()
				return &wire.Result{}
			})
		}, report.WorkerLost, "it was killed"},
		"missing stages": {func(e *fakeEngine) {
			e.work = withPlugin(func(w *fakeWorker) *wire.Result {
				w.passUpTo(report.Boot)
				return &wire.Result{}
			})
		}, report.WorkerLost, "after 5 of the stages"},
		"evidence outside the run directory": {func(e *fakeEngine) {
			e.work = withPlugin(func(w *fakeWorker) *wire.Result {
				w.saveLog("../boot.log")
				return nil
			})
		}, report.InternalError, "is not allowed"},
		"container that stays": {func(e *fakeEngine) { e.disposeErr = errors.New("the container is busy") }, report.CleanupFailed, "is busy"},
		"broken host":          {func(e *fakeEngine) { e.work = breakHosts(newestHost) }, report.HostBroken, "even with a bundle that does nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEngine(t)
			test.breakIt(e)
			r := e.run(planOf(newPlugin(t, onNewestHost)))
			wantResult(t, r, report.InfrastructureError, test.code)
			wantPhrase(t, r.Findings[0].Message+r.Findings[0].Fix, test.says)
		})
	}
}

func (w *fakeWorker) saveLog(name string) {
	if log, err := w.Evidence(name); err == nil {
		_, _ = io.WriteString(log, "so far")
		_ = log.Close()
	}
}

func breakHosts(versions ...string) func(*fakeWorker) *wire.Result {
	return func(w *fakeWorker) *wire.Result {
		if w.Job.Lifecycle == nil || !slices.Contains(versions, w.Job.Lifecycle.HostVersion) {
			return nil
		}
		return w.finish(report.BootFailed.Errorf("It threw."))
	}
}

var hangsAtBoot = withPlugin(func(w *fakeWorker) *wire.Result {
	w.saveLog("logs/boot.log")
	w.passUpTo(report.Boot)
	<-w.Gone()
	return &wire.Result{}
})

// atBoot is called when a leg begins to boot.
type atBoot func()

func (atBoot) Done(_, _ string) {}

func (call atBoot) Step(_, doing string) {
	if doing == string(report.Boot) {
		call()
	}
}

func TestRun_StoppingKeepsTheEvidenceAndStartsNoMoreLegs(t *testing.T) {
	for code, cause := range map[report.Code]error{report.RunInterrupted: context.Canceled, report.TimeLimitReached: context.DeadlineExceeded} {
		e, p := newEngine(t), newPlugin(t, onNewestHost)
		ctx, stop := context.WithCancelCause(t.Context())
		e.ctx, e.work, e.options.Progress, p.Attempts = ctx, hangsAtBoot, atBoot(func() { stop(cause) }), 5
		r := e.run(planOf(p))
		wantResult(t, r, report.InfrastructureError, code)
		wantEqual(t, "the stage", r.Findings[0].Stage, report.Boot)
		wantPhrase(t, fmt.Sprint(r.Artifacts), "attempts/01/logs/boot.log")
		wantEqual(t, "jobs", e.takeJobs("plugin"), "plugin on 26")
	}
}

func TestRun_WorkerPastItsOwnLimitsIsKilled(t *testing.T) {
	e, p := newEngine(t), newPlugin(t, onNewestHost)
	limits := &p.Scenario.Timeouts
	e.work, limits.Overall = hangsAtBoot, -limits.Cleanup-scenario.Milliseconds(workerSlack.Milliseconds()) // no time is left
	wantResult(t, e.run(planOf(p)), report.Failed, report.RunTimeout)
}

func TestExplain_UnwritableRunDirectory(t *testing.T) {
	f := newEngine(t).controller().Explain(&fs.PathError{Op: "open", Path: "out/report.json", Err: syscall.EACCES})
	wantEqual(t, "the code", f.Code, report.DiskUnwritable)
	wantPhrase(t, f.Fix, "--output")
}
