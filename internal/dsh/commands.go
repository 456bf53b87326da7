package dsh

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// LongestWait bounds how long the probe itself waits within one command.
const LongestWait = 25 * time.Second

// Inventory lists what the host holds. Once there is an agent, its tools are included.
func (i *Instance) Inventory(ctx context.Context) (*facts.Inventory, error) {
	inventory, err := ask[*facts.Inventory](ctx, i, "inventory", nil)
	if err != nil {
		return nil, err
	}
	i.ExplainRows(inventory.Rows)
	for n, child := range inventory.FailedChildren {
		inventory.FailedChildren[n].Failures = i.withClaims(child.Failures)
	}
	return inventory, nil
}

// ExplainRows adds why each stalled row does not run. A host that only warns of one keeps no trace of its error.
func (i *Instance) ExplainRows(rows []facts.LiveRow) {
	for n, row := range rows {
		if !row.Stalled() {
			continue
		}
		for _, failed := range i.Notes().failedRows {
			if failed.Row == row.ID {
				row.Failures = append(row.Failures, failed.Failures...)
			}
		}
		if len(row.Failures) == 0 { // the host may have said why
			row.Failures = i.printedAbout(row)
		}
		row.Failures = i.withClaims(row.Failures)
		rows[n] = i.host.withHint(row)
	}
}

func (i *Instance) printedAbout(row facts.LiveRow) (failures []facts.Failure) {
	for line := range strings.Lines(i.Output().Stderr) {
		if strings.Contains(line, row.Name) && len(failures) < 20 {
			failures = append(failures, i.host.failureOf(thrown{Message: line, Wrappers: []string{"loader entry " + row.ID + " (" + row.Name + "):"}}))
		}
	}
	return failures
}

// EntryURL returns the address that opens the page, or "" when the profile has no web server. It may hold a secret.
func (i *Instance) EntryURL(ctx context.Context) (string, error) {
	return ask[string](ctx, i, "entryUrl", nil)
}

// Sandbox returns the backend that the host confines children with.
func (i *Instance) Sandbox(ctx context.Context) (string, error) {
	launcher, err := ask[string](ctx, i, "sandbox", nil)
	if strings.HasPrefix(launcher, scenario.Landlock) {
		return scenario.Landlock, err
	}
	return launcher, err
}

// Settle waits for the work that plugins have put off by 3 s or less.
func (i *Instance) Settle(ctx context.Context) error {
	_, err := ask[any](ctx, i, "settle", nil)
	return err
}

// StartAgent creates the live agent, if there is none yet.
func (i *Instance) StartAgent(ctx context.Context) error {
	_, err := ask[any](ctx, i, "agent", nil)
	return err
}

// OpenSession reads a stored session back.
func (i *Instance) OpenSession(ctx context.Context, id string) error {
	_, err := ask[any](ctx, i, "openSession", id)
	return err
}

// Toggle switches the rows of a plugin off and on. It ends the live agents first.
func (i *Instance) Toggle(ctx context.Context, owner string, rows []string) (facts.Toggle, error) {
	toggle, err := ask[facts.Toggle](ctx, i, "toggle", map[string]any{"owner": owner, "rows": rows})
	i.ExplainRows(toggle.Rows)
	return toggle, err
}

// LoadedModules returns the host's own modules behind the active rows. Only a control records them.
func (i *Instance) LoadedModules(ctx context.Context) ([]string, error) {
	urls, err := ask[map[string]string](ctx, i, "modules", nil)
	var modules []string
	for specifier, url := range urls {
		// The path of the toolkit differs between runs of the local runner, so keep what follows it.
		if _, inside, found := strings.Cut(url, toolkitMarker); found && strings.HasPrefix(specifier, "@deepseek-ai/") && strings.HasSuffix(url, ".js") {
			modules = append(modules, inside)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules), err
}

const toolkitMarker = "/host/node_modules/"
