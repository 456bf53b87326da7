package controller

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// usePip puts on the PATH only a pip3 that serves two wheels and a placeholder. It returns the file that logs its calls.
func usePip(t *testing.T) (log string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	log = filepath.Join(dir, "calls")
	must(t, os.WriteFile(filepath.Join(dir, "pip3"), []byte(`#!/bin/sh
echo "$@" >>`+log+`
case $1 in
index) echo 'Available versions: 0.3.0rc1, 0.1.5a2, 0.0.0.dev0' ;;
download) echo "bytes of $5" >"$4/host.whl" ;;
esac
`), 0o755))
	t.Setenv("PATH", dir)
	return log
}

func TestWheel_IsDownloadedOnceAndSentToTheWorker(t *testing.T) {
	log, e, received := usePip(t), newEngine(t), ""
	e.work = func(w *fakeWorker) *wire.Result {
		if w.Job.InstallHost != nil {
			upload, _ := w.Upload("host")
			text, _ := io.ReadAll(upload)
			received = string(text)
		}
		return nil
	}
	r := e.run(planOf(newPlugin(t, "dsh: {version: 'pypi:latest'}")))
	wantResult(t, r, report.Passed)
	wantEqual(t, "the host", r.DSH.Version+" "+r.DSH.Source, "0.3.0-rc.1 pypi:0.3.0rc1")
	wantPhrase(t, received, "===0.3.0rc1")
	calls, err := os.ReadFile(log)
	must(t, err)
	wantEqual(t, "calls for wheels only", strings.Count(string(calls), "--only-binary=:all:"), 2)

	t.Setenv("PATH", t.TempDir())
	wantResult(t, e.run(planOf(newPlugin(t, "dsh: {version: 'pypi:0.3.0rc1'}"))), report.Passed)
	wantResult(t, e.run(planOf(newPlugin(t, "dsh: {version: 'pypi:latest'}"))), report.InfrastructureError, report.PipMissing)
}

func TestHosts_BadInput(t *testing.T) {
	usePip(t)
	for want, change := range map[string]func(*Plugin){
		`did you mean "pypi:0.3.0rc1"`: func(p *Plugin) { p.Scenario.DSH.Version[0] = "pypi:0.3.0rc2" },
		"holds no .tgz file":           func(p *Plugin) { p.Scenario.DSH.Version[0] = t.TempDir() },
		"absent.whl":                   func(p *Plugin) { p.Scenario.DSH.Version[0] = "absent.whl" },
		"is not older":                 func(p *Plugin) { p.UpgradeFrom = "pypi:latest" },
	} {
		p := newPlugin(t, onNewestHost)
		change(p)
		_, _, err := newEngine(t).controller().Run(&Plan{Plugins: []*Plugin{p}, Output: t.TempDir()})
		wantPhrase(t, fmt.Sprintf("%T %[1]v", err), "InvalidError")
		wantPhrase(t, fmt.Sprint(err), want)
	}
}

func TestUpgrade_NamesTheHostThatIsBrokenByItself(t *testing.T) {
	e, p := newEngine(t), newPlugin(t, onNewestHost)
	p.UpgradeFrom = olderHost
	e.work = func(w *fakeWorker) *wire.Result {
		if job := w.Job.Lifecycle; job != nil && (job.HostVersion == olderHost || job.EarlierHostVersion == olderHost) {
			return w.finish(report.BootFailed.Errorf("It threw."))
		}
		return nil
	}
	r := e.run(planOf(p))
	wantResult(t, r, report.InfrastructureError, report.HostBroken)
	wantPhrase(t, r.Findings[0].Message, "DSH "+olderHost+" fails")
}

// compared runs compat on the hosts 0.1.0, 0.1.5-alpha.2, 0.2.0 and 0.3.0-rc.1. The second is broken, and the plugin fails on the last.
func compared(t *testing.T, e *fakeEngine, declared string) (r *report.Report, badge string) {
	e.work = func(w *fakeWorker) *wire.Result {
		switch job := w.Job.Lifecycle; {
		case job == nil:
		case job.HostVersion == "0.1.5-alpha.2", w.hasPlugin() && job.HostVersion == "0.3.0-rc.1":
			return w.finish(report.BootFailed.Errorf("It threw."))
		}
		return nil
	}
	plan := planOf(newPlugin(t, onNewestHost, fmt.Sprintf(`"engines": {"dsh": %q}`, declared)))
	plan.Comparison = &Comparison{}
	r = e.run(plan)
	text, err := os.ReadFile(filepath.Join(plan.Output, rundir.BadgeFile))
	must(t, err)
	return r, string(text)
}

func TestCompat_FailsOnlyForADeclaredHost(t *testing.T) {
	usePip(t)
	e := newEngine(t)
	r, badge := compared(t, e, ">=0.1.0")
	wantResult(t, r, report.Failed, report.BootFailed)
	wantEqual(t, "the break", r.Compat.Breaks[0].Works+" "+r.Compat.Breaks[0].Fails, "0.2.0 pypi:0.3.0rc1")
	wantEqual(t, "the broken host", r.Compat.Host("pypi:0.1.5a2").Outcome, report.PassedOver)
	wantPhrase(t, badge, `"red"`)

	r, badge = compared(t, e, "<0.2.5")
	wantResult(t, r, report.Passed, report.BootFailed)
	wantEqual(t, "the severity", r.Findings[0].Severity, report.Warning)
	wantEqual(t, "the badge", badge, `{"color":"brightgreen","label":"DSH","message":">=0.1.0 <=0.2.0","schemaVersion":1}`+"\n")

	r, badge = compared(t, e, "0.1.5-alpha.2")
	wantResult(t, r, report.Unsupported, report.RangeUntested, report.BootFailed)
	wantPhrase(t, badge, "unknown")
}

func TestCompat_WithoutPipSaysSo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	r, _ := compared(t, newEngine(t), "*")
	wantResult(t, r, report.Passed)
	wantPhrase(t, r.Compat.Unlisted, "pip3")
}

func TestCompat_ALostWorkerIsNoAnswer(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	e, plan := newEngine(t), planOf(newPlugin(t, "", `"engines": {"dsh": "0.1.0"}`))
	plan.Comparison = &Comparison{}
	e.work = withPlugin(func(w *fakeWorker) *wire.Result {
		if w.Job.Lifecycle.HostVersion == newestHost {
			return &wire.Result{}
		}
		return nil
	})
	wantResult(t, e.run(plan), report.InfrastructureError, report.WorkerLost)
}
