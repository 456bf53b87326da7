package pack

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// withSiblings packs the siblings that the plugin needs at run time, and then the plugin.
func (j *job) withSiblings(ctx context.Context, plugin *member, pack func(context.Context, *member) (*tarball, error)) (*tarball, error) {
	j.pkg.Packing.Siblings = nil
	for _, sibling := range j.project.siblingsOf(plugin, (*member).fetched) {
		if sibling.Private { // never published, so users could not install it either
			continue
		}
		sibling.automatic = plugin.automatic || plugin.build != ""
		made, err := pack(ctx, sibling)
		if err != nil {
			return nil, inSibling(sibling, err)
		}
		j.pkg.Packing.Siblings = append(j.pkg.Packing.Siblings, facts.Sibling{Name: made.Name, Version: made.Version, Tarball: made.file})
	}
	return pack(ctx, plugin)
}

// fetched returns the dependencies that an install gets from the registry.
func (p *member) fetched() map[string]string {
	all := p.RuntimeDependencies()
	for _, name := range p.Bundled() {
		delete(all, name)
	}
	return all
}

// buildSiblings builds the workspace packages that a package's scripts may import, where their output is missing.
func (j *job) buildSiblings(ctx context.Context, p *member) error {
	for _, sibling := range j.project.siblingsOf(p, (*member).AllDependencies) {
		if needed, _ := j.lacking(sibling, nil); len(needed) > 0 && sibling.Scripts[manifest.BuildScript] != "" && sibling.dir != j.project.dir {
			if err := j.runScript(ctx, sibling, manifest.BuildScript); err != nil {
				return inSibling(sibling, err)
			}
		}
	}
	return nil
}

func inSibling(sibling *member, err error) error {
	if failed, ok := errors.AsType[*failure](err); ok && failed.Sibling == "" && failed.Step != facts.RestoreDeps {
		named := *failed
		named.Sibling = sibling.Name
		return &named
	}
	return err
}

// siblingsOf lists the members that a package depends on, directly or not, each after those that it needs.
func (p *project) siblingsOf(start *member, dependencies func(*member) map[string]string) []*member {
	var ordered []*member
	seen := map[*member]bool{start: true, p.plugin: true}
	var visit func(*member)
	visit = func(from *member) {
		wanted := dependencies(from)
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if sibling := p.members[name]; sibling != nil && !seen[sibling] && sibling.satisfies(wanted[name]) {
				seen[sibling] = true
				visit(sibling)
				ordered = append(ordered, sibling)
			}
		}
	}
	visit(start)
	return ordered
}

func (p *member) satisfies(wanted string) bool {
	return strings.HasPrefix(wanted, "workspace:") || wanted == "*" || inRange(p.Version, wanted)
}

// linkWorkspace lets a manager's pack resolve `workspace:` ranges. For pnpm, links spare the install of the whole workspace.
func (j *job) linkWorkspace(ctx context.Context, p *member) error {
	switch {
	case j.restored:
		return nil
	case j.manager.name != pnpm:
		return j.restore(ctx, p)
	}
	for name := range p.AllDependencies() {
		link := filepath.Join(p.dir, "node_modules", name)
		if sibling := j.project.members[name]; sibling != nil && sibling.CheckPackable() == nil && !exists(link) {
			if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(sibling.dir, link)); err != nil {
				return err
			}
		}
	}
	return nil
}
