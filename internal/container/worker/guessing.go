package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// A plugin that ends the host more often than this is left with some of its offers unused.
const mostRelaunches = 8

// errHalted ends a step whose reason is in the report already.
var errHalted = errors.New("halted")

// guessEffects is what guessed input has caused. None of it is held against the plugin.
type guessEffects struct {
	// made and changed hold reported names, those under node_modules included.
	made, changed map[string]bool
	hosts         map[string]bool
	processes     []int
	relaunches    int
}

// guessing runs something that acts on guesses. It notes what that does to the machine, undoes changes to the host's config,
// and starts the host again if it has ended on purpose, for want of a program or the network, or in an endless loop.
func (r *run) guessing(ctx context.Context, act func() error) error {
	config := r.host.SaveConfig()
	noteEffects := r.watchEffects()
	err := r.inGuessWindow(ctx, act)
	noteEffects()
	interruption, _ := errors.AsType[*facts.Interruption](err)
	if err != nil && !interruption.Excusable() {
		return err
	}
	restored, restoreErr := config.Restore()
	if restoreErr != nil || err == nil && !restored && !r.live.Ended() {
		return restoreErr
	}
	return r.relaunch(ctx)
}

func (r *run) inGuessWindow(ctx context.Context, act func() error) error {
	set := func(open bool) error {
		_, err := tell(ctx, r, "after a guess", func(ctx context.Context) error { return r.live.GuessWindow(ctx, open) })
		return err
	}
	if err := set(true); err != nil {
		return err
	}
	if err := act(); err != nil {
		return err
	}
	return set(false)
}

// watchEffects returns the function that notes all that is new since.
func (r *run) watchEffects() func() {
	files := func() observe.Snapshot {
		all := r.snapshot()
		maps.Copy(all, r.snapshotPackages())
		return all
	}
	filesBefore, contactsBefore, processesBefore := files(), r.contacts(), process.Descendants()
	if r.guessed == nil {
		r.guessed = &guessEffects{made: map[string]bool{}, changed: map[string]bool{}, hosts: map[string]bool{}}
	}
	return func() {
		now, effects := files(), r.guessed
		for name := range now {
			effects.made[name] = effects.made[name] || !filesBefore.Has(name)
			// What the plugin had written into its package anyway is not excused by a guess that writes it again.
			writtenAnyway := strings.HasPrefix(name, packagesRoot+"/") && filesBefore.Has(name) && !filesBefore.Same(name, r.disk.packages)
			effects.changed[name] = effects.changed[name] || !writtenAnyway && !now.Same(name, filesBefore)
		}
		for _, contact := range r.contacts() {
			if !slices.ContainsFunc(contactsBefore, func(c facts.Contact) bool { return c.Host == contact.Host }) {
				effects.hosts[contact.Host] = true
			}
		}
		effects.processes = append(effects.processes, slices.DeleteFunc(process.Descendants(), func(pid int) bool { return slices.Contains(processesBefore, pid) })...)
	}
}

// effects returns what guesses have caused so far, which may be nothing.
func (a *attempt) effects() *guessEffects { return cmp.Or(a.guessed, &guessEffects{}) }

// relaunch replaces a host that a guess has ended or unsettled.
func (r *run) relaunch(ctx context.Context) error {
	r.guessed.relaunches++
	turn := r.live.turn
	r.live.Kill()
	r.closeHost()
	r.disk.unclean = true
	if r.host.InstalledVersion(r.plugin().Name) == "" { // it has removed itself
		if _, err := r.link.Enter(wire.Installing); err != nil {
			return err
		}
		if _, err := r.dsh().Add(ctx, fmt.Sprint("install-again-", r.guessed.relaunches), r.plugin().Package, r.Scenario.Allow.Builds); err != nil {
			return err
		}
		r.rememberInstallation()
	}
	flow := r.take(ctx, check(func(ctx context.Context, r *run) (facts.Restart, error) {
		boot, err := r.startHost(ctx, fmt.Sprint(r.named("boot"), "-again-", r.guessed.relaunches))
		return facts.Restart{Boot: boot}, err
	}, judge.Restart))
	if flow != judge.Proceed || r.live.inventory == nil {
		return errHalted
	}
	r.live.turn = turn
	return nil
}

// endedLateByGuess tells a host that a guess has ended on purpose, only after the guess was over.
func (r *run) endedLateByGuess(err error) bool {
	interruption, ok := errors.AsType[*facts.Interruption](err)
	return ok && r.guessed != nil && interruption.Kind == facts.HostEnded && interruption.Ending.Deliberate()
}
