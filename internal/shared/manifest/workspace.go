package manifest

import (
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// PnpmWorkspaceFile lists a pnpm workspace's members, and from pnpm 10 on holds a project's settings.
const PnpmWorkspaceFile = "pnpm-workspace.yaml"

// WorkspaceRoot returns the root of the workspace that lists the package, or the package itself. It looks no higher than top, if that is set.
func WorkspaceRoot(pkg, top string) string {
	for dir := pkg; dir != top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if listsMember(workspaceGlobs(dir), dir, pkg) {
			return dir
		}
	}
	return pkg
}

// Members returns the directories of a workspace's packages by name, the root's included.
func Members(root string) map[string]string {
	members, globs := map[string]string{}, workspaceGlobs(root)
	if len(globs) == 0 {
		return members
	}
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
		case entry.Name() == "node_modules" || entry.Name() == ".git":
			return fs.SkipDir
		case dir == root || listsMember(globs, root, dir):
			if m, err := Read(filepath.Join(dir, FileName)); err == nil {
				members[m.Name] = dir
			}
		}
		return nil
	})
	return members
}

func workspaceGlobs(dir string) []string {
	var settings struct{ Packages []string }
	if text, err := textfile.Read(filepath.Join(dir, PnpmWorkspaceFile), MaxBytes); err == nil && yaml.Unmarshal(text, &settings) == nil {
		return settings.Packages
	}
	root, err := Read(filepath.Join(dir, FileName))
	if err != nil {
		return nil
	}
	if table, ok := root.Workspaces.(map[string]any); ok {
		return stringsOf(table["packages"])
	}
	return stringsOf(root.Workspaces)
}

func listsMember(globs []string, root, dir string) bool {
	member, _ := filepath.Rel(root, dir) // dir lies below root
	listed := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(strings.Trim(strings.TrimPrefix(glob, "./"), "/"), filepath.ToSlash(member)) {
			listed = !excludes
		}
	}
	return listed
}
