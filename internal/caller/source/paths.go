package source

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

// RepositoryRoot returns the Git work tree that holds dir, or "".
func RepositoryRoot(dir string) string {
	for ; !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

// Real returns the absolute path with every link followed.
func Real(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Display shortens a path below the working directory.
func Display(path string) string {
	if here, err := Real("."); err == nil && inside(here, path) {
		return Relative(here, path)
	}
	return path
}

// Relative returns path from dir, with slashes.
func Relative(dir, path string) string {
	relative, err := filepath.Rel(dir, path)
	if err != nil {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(relative)
}

func inside(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func resolvePath(path string, options Options) (string, error) {
	real, err := Real(path)
	if err != nil || !options.Confined {
		return real, err
	}
	return real, CheckConfined(real, options.Dir)
}

// CheckConfined keeps a real path in the repository of dir; outside one, in dir or in a sibling that holds a package.json.
// A pull request can edit a scenario, and must not be able to send the machine's other files into the container.
func CheckConfined(path, dir string) error {
	dir, err := Real(dir)
	if err != nil {
		return err
	}
	if root := RepositoryRoot(dir); root != "" {
		if !inside(root, path) || slices.Contains(strings.Split(Relative(root, path), "/"), ".git") {
			return fmt.Errorf("%s is outside the repository, where a scenario may not reach; name it on the command line instead", path)
		}
		return nil
	}
	parent := filepath.Dir(dir)
	sibling, _, _ := strings.Cut(Relative(parent, path), "/")
	if inside(dir, path) || inside(parent, path) && sibling != "." && exists(filepath.Join(parent, sibling, manifest.FileName)) {
		return nil
	}
	return fmt.Errorf("%s is outside the scenario's folder and the packages beside it; name it on the command line instead", path)
}

// workspaceRoot returns the root of the npm, Yarn or pnpm workspace that lists the package, or the package itself.
func workspaceRoot(pkg string) string {
	top := cmp.Or(RepositoryRoot(pkg), string(filepath.Separator))
	for dir := pkg; dir != top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if listsMember(workspaceGlobs(dir), Relative(dir, pkg)) {
			return dir
		}
	}
	return pkg
}

func workspaceGlobs(dir string) []string {
	var settings struct{ Packages []string }
	if text, err := textfile.Read(filepath.Join(dir, "pnpm-workspace.yaml"), manifest.MaxBytes); err == nil && yaml.Unmarshal(text, &settings) == nil {
		return settings.Packages
	}
	if root, err := manifest.Read(filepath.Join(dir, manifest.FileName)); err == nil {
		return root.WorkspaceGlobs()
	}
	return nil
}

func listsMember(globs []string, member string) bool {
	listed := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(strings.Trim(strings.TrimPrefix(glob, "./"), "/"), member) {
			listed = !excludes
		}
	}
	return listed
}
