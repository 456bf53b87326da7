package pack

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// project is the directory in which dependencies are installed: the plugin's, or its workspace's.
type project struct {
	member
	plugin *member
	// members holds the workspace's packages by name.
	members map[string]*member
	// inForeignWorkspace says that pnpm would take a workspace above, which does not list the project, for its own.
	inForeignWorkspace bool
}

func openProject(dir, top string, plugin *member) *project {
	p := &project{member: *readMember(dir), plugin: plugin, members: map[string]*member{}}
	for name, dir := range manifest.Members(dir) {
		p.members[name] = readMember(dir)
	}
	p.members[plugin.Name] = plugin
	for above := dir; above != top && !p.has(manifest.PnpmWorkspaceFile); {
		above = filepath.Dir(above)
		p.inForeignWorkspace = p.inForeignWorkspace || exists(filepath.Join(above, manifest.PnpmWorkspaceFile))
	}
	return p
}

// readMember gives an empty manifest for a directory without one, as a pnpm workspace's root may be.
func readMember(dir string) *member {
	m, err := manifest.Read(filepath.Join(dir, manifest.FileName))
	if err != nil {
		m = &manifest.Manifest{}
	}
	return &member{Manifest: m, dir: dir, automatic: true}
}

// outer returns the nearest project above this one that has dependencies, or nil.
func (p *project) outer(top string) *project {
	for dir := p.dir; dir != top; {
		dir = filepath.Dir(dir)
		if above := readMember(dir); len(above.AllDependencies()) > 0 {
			return openProject(dir, top, above)
		}
	}
	return nil
}

func (p *project) has(file string) bool { return exists(filepath.Join(p.dir, file)) }

func (p *project) read(file string) string {
	text, _ := textfile.Read(filepath.Join(p.dir, file), maxSourceFile)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// declared returns what the project's own manifests ask for, by name.
func (p *project) declared() map[string]string {
	all := p.AllDependencies()
	for _, member := range p.members {
		maps.Copy(all, member.AllDependencies())
	}
	return all
}

// linksOutside lists the dependencies that are paths which the copy of the source does not hold, and a repository cannot.
func (p *project) linksOutside(top string) []string {
	var paths []string
	for _, member := range append(slices.Collect(maps.Values(p.members)), &p.member) {
		for _, wanted := range member.AllDependencies() {
			protocol, target, _ := strings.Cut(wanted, ":")
			if protocol != "link" && protocol != "file" && protocol != "portal" {
				continue
			}
			fromTop, _ := filepath.Rel(top, filepath.Join(member.dir, target))
			if !filepath.IsLocal(fromTop) || strings.HasPrefix(target, "/") || strings.HasPrefix(target, "~") || strings.Contains(target, ":") {
				paths = append(paths, target)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
