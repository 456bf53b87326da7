package worker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// gitInstall looks at what Git would give to users whom the README sends there.
func gitInstall(_ context.Context, r *run) (facts.GitInstall, error) {
	plugin := r.plugin()
	if r.Scenario.Checks.Use == scenario.Off || plugin.Source.Kind != wire.Directory && plugin.Source.Kind != wire.Git {
		return facts.GitInstall{}, errNothingToSee
	}
	// The shortest name comes first, so that README.md is cited before its translations.
	for _, file := range slices.SortedFunc(maps.Keys(plugin.Packed), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		if !strings.HasPrefix(strings.ToLower(file), "readme") {
			continue
		}
		if spec, line := dsh.GitInstallIn(plugin.Read(file), &plugin.Manifest); spec != "" {
			uncommitted := slices.DeleteFunc(dsh.RequiredFiles(&plugin.Manifest, plugin.Read), func(needed string) bool {
				return !slices.Contains(plugin.Packing.Unbuilt, needed) && !slices.Contains(plugin.Source.Ignored, needed)
			})
			return facts.GitInstall{Spec: spec, Readme: file, Line: line, Uncommitted: uncommitted}, nil
		}
	}
	return facts.GitInstall{}, errNothingToSee
}
