package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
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
