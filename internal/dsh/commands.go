package dsh

import (
	"context"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Inventory lists what the host holds. Once there is an agent, its tools are included.
func (i *Instance) Inventory(ctx context.Context) (*Inventory, error) {
	return ask[*Inventory](ctx, i, "inventory", nil)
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

// Turn runs an agent turn that calls a harmless built-in tool.
func (i *Instance) Turn(ctx context.Context) (CallResult, error) {
	return ask[CallResult](ctx, i, "callBuiltIn", map[string]any{"direct": false})
}

// CallBuiltIn calls that tool straight through the tool pipeline.
func (i *Instance) CallBuiltIn(ctx context.Context) (CallResult, error) {
	return ask[CallResult](ctx, i, "callBuiltIn", map[string]any{"direct": true})
}

// Call makes a declared call: in a turn of its own, or, with direct, straight through the tool pipeline.
func (i *Instance) Call(ctx context.Context, call scenario.Call, direct bool) (CallResult, error) {
	return ask[CallResult](ctx, i, "call", map[string]any{"tool": call.Tool, "arguments": call.Arguments, "direct": direct})
}

// OpenSession reads a stored session back.
func (i *Instance) OpenSession(ctx context.Context, id string) error {
	_, err := ask[any](ctx, i, "openSession", id)
	return err
}

// Toggle switches the rows of a plugin off and on. It ends the live agent first.
func (i *Instance) Toggle(ctx context.Context, owner string, rows []string) (ToggleResult, error) {
	return ask[ToggleResult](ctx, i, "toggle", map[string]any{"owner": owner, "rows": rows})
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
