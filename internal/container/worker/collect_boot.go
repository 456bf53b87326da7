package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
)

func boot(ctx context.Context, r *run) (facts.Boot, error) {
	r.rememberInstallation()
	seen, err := r.startHost(ctx, r.named("boot"))
	if seen.Ending != nil {
		r.dsh().LocateSyntaxError(ctx, r.named("syntax"), seen.Ending.Fatal, r.plugin())
	} else if seen.Inventory != nil && !seen.TimedOut { // a host that only warns of a row that failed may also forget it
		dropped := r.judge.DroppedRows(r.role, seen.Inventory.Rows)
		r.live.ExplainRows(dropped)
		seen.Inventory.Rows = append(seen.Inventory.Rows, dropped...)
	}
	return seen, err
}

func reboot(ctx context.Context, r *run) (facts.Boot, error) {
	seen, err := r.startHost(ctx, rebootStep)
	if seen.Inventory != nil && r.role == facts.Control {
		r.control.ModulesAtRest = r.loadedModules(ctx)
	}
	return seen, err
}

func (r *run) startHost(ctx context.Context, step string) (facts.Boot, error) {
	switch err := r.launch(ctx, step); {
	case errors.Is(err, dsh.ErrHostEnded):
		return facts.Boot{Ending: r.live.Ending()}, nil
	case errors.Is(err, errTimeLimit):
		// A host that still answers can say which row it is waiting for.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		inventory, _ := r.live.Inventory(ctx)
		return facts.Boot{TimedOut: true, Inventory: inventory}, nil
	case err != nil:
		return facts.Boot{}, err
	}
	listing, err := r.list(ctx)
	return facts.Boot{Inventory: listing.Inventory, Refusal: listing.Refusal}, err
}

func (r *run) list(ctx context.Context) (facts.Listing, error) {
	inventory, refusal, err := ask(ctx, r, "soon after it had booted", r.live.Inventory)
	r.live.inventory = cmp.Or(inventory, r.live.inventory)
	return facts.Listing{Inventory: inventory, Refusal: refusal}, err
}

func relist(ctx context.Context, r *run) (facts.Listing, error) { return r.list(ctx) }

func (r *run) loadedModules(ctx context.Context) []string {
	modules, _, _ := ask(ctx, r, "while it listed its modules", r.live.LoadedModules) // without them a boot is only slower
	return modules
}

func sandbox(ctx context.Context, r *run) (facts.Sandbox, error) {
	backend, _, err := ask(ctx, r, "while it picked a sandbox", r.live.Sandbox)
	return facts.Sandbox{Backend: backend}, err
}

// registrations looks again if something that the scenario expects is missing: it may have been put off, or exist only for an agent.
func registrations(ctx context.Context, r *run) (facts.Listing, error) {
	expect, inventory := r.Scenario.Expect, r.live.inventory
	if containsAll(inventory.ServiceNames(), expect.Services) && containsAll(inventory.ToolNames(), expect.Tools) {
		return facts.Listing{Inventory: inventory}, nil
	}
	if err := r.settle(ctx); err != nil {
		return facts.Listing{}, err
	}
	if _, err := tell(ctx, r, "while an agent was being created", r.live.StartAgent); err != nil { // the turn reports a refusal
		return facts.Listing{}, err
	}
	return r.list(ctx)
}

func containsAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}

// settled lists what the host holds once the work that plugins put off has run.
func settled(ctx context.Context, r *run) (facts.Listing, error) {
	if err := r.settle(ctx); err != nil {
		return facts.Listing{}, err
	}
	if r.role == facts.Control {
		r.control.ModulesInUse = r.loadedModules(ctx)
	}
	return r.list(ctx)
}

func (r *run) settle(ctx context.Context) error {
	_, err := tell(ctx, r, "while the work that the plugin had put off ran", r.patiently(ctx, r.live.Settle))
	return err
}

// patiently gives a request more time, for one in which the probe itself waits. bootMs may be shorter than those waits.
func (r *run) patiently(outer context.Context, request func(context.Context) error) func(context.Context) error {
	return func(context.Context) error {
		ctx, cancel := context.WithTimeoutCause(outer, dsh.LongestWait+r.Scenario.Timeouts.Boot.Duration(), errTimeLimit)
		defer cancel()
		return request(ctx)
	}
}
