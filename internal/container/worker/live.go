package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// A host that has failed gets this long to stop before it is killed.
const brokenHostPatience = 2 * time.Second

// ask runs one request to the running host within the time limit. It turns the host's end, or its silence, into a finding.
func ask[T any](ctx context.Context, l *lifecycle, doing string, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := l.limited(ctx)
	defer cancel()
	answer, err := request(ctx)
	switch {
	case errors.Is(err, dsh.ErrHostEnded):
		err = l.trial.Crash(l.live.Instance, doing)
	case errors.Is(err, errTimeLimit):
		err = report.HostUnresponsive.Errorf("The host did not finish in %s %s.", l.Scenario.Timeouts.Boot.Duration(), doing)
	}
	return answer, err
}

// tell is ask for a request without an answer.
func (l *lifecycle) tell(ctx context.Context, doing string, request func(context.Context) error) error {
	_, err := ask(ctx, l, doing, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}

func (l *lifecycle) refreshInventory(ctx context.Context) error {
	inventory, err := ask(ctx, l, "soon after it had booted", l.live.Inventory)
	if refusal, ok := errors.AsType[dsh.Refusal](err); ok {
		return report.BootFailed.Errorf("The running host cannot list its rows and services: %v.", refusal)
	}
	if err != nil {
		return err
	}
	l.live.inventory = inventory
	if l.isLearning() {
		l.host.Baseline.LearnInventory(inventory)
	}
	return nil
}

func (l *lifecycle) loadedModules(ctx context.Context) []string {
	modules, _ := ask(ctx, l, "while it listed its modules", l.live.LoadedModules) // without them a boot is only slower
	return modules
}

// stopHost ends the running host as a user would, and looks at what it leaves. A host that has failed is only cleared away.
func (l *lifecycle) stopHost(ctx context.Context, healthy bool) {
	live := l.live
	live.browser.close()
	diedEarly := live.Ended()
	live.Terminate()
	patience := l.Scenario.Timeouts.Cleanup.Duration()
	if !healthy {
		patience = min(patience, brokenHostPatience)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTimeLimit)
	defer cancel()
	status, err := live.Wait(ctx)
	l.noteEnding(live.Logged)
	l.seen.absorb(live.Notes(), l)
	switch {
	case !healthy:
	case diedEarly:
		l.add(l.trial.Crash(live.Instance, "before it was stopped"))
	case errors.Is(err, errTimeLimit):
		l.add(report.HostUnresponsive.Errorf("The host did not stop within %s of SIGTERM.", patience).
			WithFix("Let every disposer return, and leave the host's signal handlers alone."))
	case err != nil:
		l.add(findingOf(err))
	default:
		if !status.OK() {
			ending := l.trial.Crash(live.Instance, "badly while it was being stopped")
			ending.Severity = report.Warning // it was told to end, and it has
			l.add(ending)
		}
		l.judgeStrays("the host had stopped")
	}
	// A host that was killed, or that crashed, had no chance to clear up after the plugin.
	l.files.unclean = l.files.unclean || diedEarly || !status.OK() || !healthy && live.inventory == nil
	process.KillStrays()
	live.Close()
	if healthy && live.Flooded() != "" {
		l.add(flood(live.Logged))
	}
	l.live = nil
	l.judgeInstallation()
}

// discardHosts kills the running host and the spare one without judging either.
func (l *lifecycle) discardHosts() {
	if l.spare != nil {
		l.spare.Kill()
		l.spare = nil
	}
	if live := l.live; live != nil {
		live.browser.close()
		live.Kill()
		process.KillStrays()
		live.Close()
		l.live = nil
	}
}

// noteEnding records a command in the current stage.
func (l *lifecycle) noteEnding(command *process.Logged) {
	outcome := command.Output()
	l.attach(logNames(command.Command.Step))
	l.stage.Command, l.stage.Signal, l.stage.ExitCode = command.Command.Argv, outcome.Signal, nil
	if outcome.Signal == "" {
		l.stage.ExitCode = &outcome.Code
	}
	l.seen.lastOutput = fmt.Sprintln(tail(outcome.Stdout), tail(outcome.Stderr))
}

func tail(text string) string { return text[max(len(text)-16<<10, 0):] }
