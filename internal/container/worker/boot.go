package worker

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// liveHost is the running host and what is known about it.
type liveHost struct {
	*dsh.Instance
	inventory *dsh.Inventory
	browser   *pendingBrowser
	turn      func() (dsh.CallResult, error)
	// turnsWork says that declared calls can go through agent turns.
	turnsWork bool
}

// bootSteps names the boots of this attempt, in order.
func (l *lifecycle) bootSteps() []string {
	var steps []string
	if len(l.With) > 0 {
		steps = append(steps, "boot-with")
	}
	if l.UpdateFrom != nil {
		steps = append(steps, "boot-old")
	}
	return append(steps, "boot", "reboot")
}

func (l *lifecycle) spawnSpare(step string) (err error) {
	if step == "reboot" && !l.reaches(report.Reboot) || !l.reaches(report.Boot) {
		return nil
	}
	l.spare, err = l.spawn(step)
	return err
}

func (l *lifecycle) spawn(step string) (*dsh.Instance, error) {
	if step == "reboot" {
		return l.host.Spawn(step, l.scenarioEnv(), l.host.Baseline.ModulesAtRest)
	}
	return l.host.Spawn(step, l.scenarioEnv(), l.host.Baseline.ModulesInUse)
}

func (l *lifecycle) scenarioEnv() []string {
	var env []string
	for name, value := range l.Scenario.Env {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// startHost boots the host under the given log name, and leaves it in l.live whether or not it came up.
func (l *lifecycle) startHost(ctx context.Context, step string) (err error) {
	instance := l.spare
	if l.spare = nil; instance == nil || instance.Command.Step != step || instance.Ended() {
		if instance != nil {
			instance.Kill()
		}
		if instance, err = l.spawn(step); err != nil {
			return err
		}
	}
	l.live = &liveHost{Instance: instance}
	l.stage.Command = instance.Command.Argv
	l.attach(logNames(step))
	steps := l.bootSteps()
	if next := slices.Index(steps, step) + 1; next > 0 && next < len(steps) {
		if err := l.spawnSpare(steps[next]); err != nil {
			return err
		}
	}
	if _, err := l.link.Enter(wire.Running); err != nil {
		return err
	}
	plugins := l.companionNames()
	if l.installed {
		plugins = append(plugins, l.subject.Name)
		l.launchBrowser(ctx)
	}
	ctx, cancel := l.limited(ctx)
	defer cancel()
	return instance.Boot(ctx, dsh.BootOptions{Plugins: plugins, Config: l.Scenario.Config, IsControl: l.role == asControl})
}

// limited bounds one wait on the running host.
func (l *lifecycle) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, l.Scenario.Timeouts.Boot.Duration(), errTimeLimit)
}

func (l *lifecycle) boot(ctx context.Context) error {
	step := l.stepName("boot")
	l.rememberInstallation()
	err := l.startHost(ctx, step)
	refusedCleanly := false
	switch {
	case l.live == nil:
		return err
	case errors.Is(err, dsh.ErrHostEnded):
		err, refusedCleanly = l.trial.BootFailure(ctx, l.live.Instance), dsh.RefusedCleanly(l.live.Instance)
	case errors.Is(err, errTimeLimit):
		err = l.trial.BootHang(ctx, l.live.Instance, l.Scenario.Timeouts.Boot.Duration())
	case err == nil:
		if err = l.refreshInventory(ctx); err == nil {
			err = l.trial.CheckRows(l.live.inventory.Rows, l.live.Instance)
			refusedCleanly = err != nil
		}
	}
	return l.judgeBoot(err, refusedCleanly)
}

func (l *lifecycle) judgeBoot(failure error, refusedCleanly bool) error {
	assertion := report.Assertion{ID: "boot.outcome", Status: report.StatusFailed, Expected: l.Scenario.Expect.Boot, Actual: "failure"}
	defer func() { l.assert(assertion) }()
	expectsFailure := l.role == asSubject && l.Scenario.ExpectsBootFailure()
	switch {
	case failure == nil && expectsFailure:
		assertion.Actual, assertion.Message = "success", "the host booted"
		return report.BootUnexpected.Errorf("The scenario expects the host to refuse to boot, and it booted.").At(l.inScenario("expect.boot"))
	case failure == nil:
		assertion.Status, assertion.Actual, assertion.Message = report.StatusPassed, "success", "the host booted, and every enabled row is active"
		l.summarize("%s", assertion.Message)
		return nil
	case expectsFailure && refusedCleanly:
		assertion.Status, assertion.Message = report.StatusPassed, failure.Error()
		l.summarize("refused to boot, as expected. %s", failure)
		l.refused = true
		return errReported
	}
	assertion.Message = failure.Error()
	return failure
}

// reboot starts the host once the plugin is gone.
func (l *lifecycle) reboot(ctx context.Context) error {
	err := l.startHost(ctx, "reboot")
	if l.live == nil {
		return err
	}
	defer l.discardHosts() // nothing is observed after this boot, so it need not stop gracefully
	if err == nil {
		err = l.refreshInventory(ctx)
	}
	var failure report.Finding
	switch {
	case errors.Is(err, dsh.ErrHostEnded):
		failure = l.trial.RebootFailure(l.live.Instance)
	case errors.Is(err, errTimeLimit):
		failure = report.RebootFailed.Errorf("Once the plugin is removed the host is not ready after %s.", l.Scenario.Timeouts.Boot.Duration())
	case err != nil:
		return err
	default:
		if inactive := l.host.Baseline.Inactive(l.live.inventory.Rows); len(inactive) > 0 {
			failure = report.RebootFailed.Errorf("Once the plugin is removed these rows do not become active: %s.", strings.Join(inactive, ", "))
		}
	}
	if failure.Code != "" {
		l.assert(report.Assertion{ID: "reboot.outcome", Status: report.StatusFailed, Message: failure.Message})
		l.follow(failure, report.HostConfigChanged)
		return errReported
	}
	l.verify(report.Assertion{ID: "reboot.outcome", Message: "the host boots without the plugin"})
	l.summarize("the host boots without the plugin")
	if l.role == asControl {
		l.host.Baseline.ModulesAtRest = l.loadedModules(ctx)
	}
	return l.checkSessions(ctx, "after the uninstall")
}
