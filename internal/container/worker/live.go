package worker

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// liveHost is the running host and what is known about it.
type liveHost struct {
	*dsh.Instance
	hasPlugins bool
	// inventory is the latest, and nil until the host has given one.
	inventory *facts.Inventory
	browser   *pendingBrowser
	// turn is the first one of this boot, once it has run.
	turn *facts.Call
	// leakedProcesses says that the toggle has already waited for some in vain.
	leakedProcesses bool
}

const rebootStep = "reboot"

// spawnAfter starts the host that comes after the named boot, or after "" the first one.
func (a *attempt) spawnAfter(step string) (err error) {
	if a.spare != nil { // this boot was not planned, and the planned one is still to come
		return nil
	}
	previous := ""
	for _, r := range a.runs() {
		if step == previous && a.reaches(report.Boot) {
			a.spare, err = r.spawn(r.named("boot"))
			return err
		}
		previous = r.named("boot")
	}
	if step == previous && a.reaches(report.Reboot) {
		a.spare, err = a.tested.spawn(rebootStep)
	}
	return err
}

func (r *run) spawn(step string) (*dsh.Instance, error) {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(r.Scenario.Env)) {
		env = append(env, name+"="+r.Scenario.Env[name])
	}
	if r.onEarlierHost { // the control's lists are of the other host's modules
		return r.dsh().Spawn(step, env, nil)
	}
	if step == rebootStep {
		return r.dsh().Spawn(step, env, r.control.ModulesAtRest)
	}
	if r.unsetsHome {
		return r.dsh().WithoutHomeVariable().Spawn(step, env, r.control.ModulesInUse)
	}
	return r.dsh().Spawn(step, env, r.control.ModulesInUse)
}

// launch lets a host boot under the given log name, and leaves it in r.live whether or not it came up.
func (r *run) launch(ctx context.Context, step string) (err error) {
	var instance *dsh.Instance
	if r.spare != nil && r.spare.Command.Step == step {
		instance, r.spare = r.spare, nil
	}
	if instance == nil || instance.Ended() {
		if instance, err = r.spawn(step); err != nil {
			return err
		}
	}
	r.live = &liveHost{Instance: instance, hasPlugins: step != rebootStep}
	if err := r.spawnAfter(step); err != nil {
		return err
	}
	if _, err := r.link.Enter(wire.Running); err != nil {
		return err
	}
	if step == r.named("boot") {
		r.launchBrowser(ctx)
	}
	var names []string
	for _, plugin := range r.installedPlugins() {
		names = append(names, plugin.Name)
	}
	ctx, cancel := r.limited(ctx)
	defer cancel()
	return instance.Boot(ctx, dsh.BootOptions{
		Plugins: names, Config: r.Scenario.Config, IsControl: r.role == facts.Control,
		VirtualTime: r.judge.Wants(judge.Day.Name), Coverage: r.role == facts.Subject && r.live.hasPlugins,
	})
}

// installedPlugins lists what is in the profile, the newest last.
func (r *run) installedPlugins() []*facts.Plugin {
	var plugins []*facts.Plugin
	if r.companions != nil {
		plugins = slices.Clip(r.companions.plugins)
	}
	if r.installed {
		plugins = append(plugins, r.plugin())
	}
	return plugins
}

// limited bounds one wait on the running host.
func (a *attempt) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, a.Scenario.Timeouts.Boot.Duration(), errTimeLimit)
}

// ask makes one request of the running host within the time limit. The host's end, or its silence, is an interruption.
func ask[T any](ctx context.Context, r *run, doing string, request func(context.Context) (T, error)) (T, facts.Refusal, error) {
	ctx, cancel := r.limited(ctx)
	defer cancel()
	answer, err := request(ctx)
	refusal, refused := errors.AsType[facts.Refusal](err)
	switch {
	case refused:
		err = nil
	case errors.Is(err, dsh.ErrHostEnded):
		err = &facts.Interruption{Kind: facts.HostEnded, Doing: doing, Ending: r.live.Ending()}
	case errors.Is(err, errTimeLimit):
		err = &facts.Interruption{Kind: facts.HostSilent, Doing: doing, Limit: r.Scenario.Timeouts.Boot}
	}
	return answer, refusal, err
}

// tell is ask for a request without an answer.
func tell(ctx context.Context, r *run, doing string, request func(context.Context) error) (facts.Refusal, error) {
	_, refusal, err := ask(ctx, r, doing, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return refusal, err
}

// discardHosts kills the running host and the spare one without looking at either.
func (a *attempt) discardHosts() {
	if a.spare != nil {
		a.spare.Kill()
		a.spare = nil
	}
	if a.live != nil {
		a.live.Kill()
		a.closeHost()
	}
}

// closeHost clears away a host that has ended, and keeps what its probe saw.
func (a *attempt) closeHost() {
	a.live.browser.close()
	process.KillStrays()
	a.live.Close()
	notes := a.live.Notes()
	a.probed.Contacts, a.probed.Writes = append(a.probed.Contacts, notes.Contacts...), append(a.probed.Writes, notes.Writes...)
	a.live = nil
}
