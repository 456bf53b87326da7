package dsh

import "github.com/org/dsh-testkit/internal/container/facts"

// offerSiblings edits a profile's pnpm settings so that the packages which are released with a plugin come from their tarballs.
// Users will get them from the registry, which does not have them yet.
func offerSiblings(settings map[string]any, plugin *facts.Package) {
	for _, sibling := range plugin.Packing.Siblings {
		overrides, ok := settings["overrides"].(map[string]any)
		if !ok {
			overrides = map[string]any{}
			settings["overrides"] = overrides
		}
		overrides[sibling.Name] = "file:" + sibling.Tarball
	}
}
