// Package pypi gets wheels with the caller's own pip, so that its index, token, proxy and CA settings apply.
//
// Only wheels are asked for, since pip would run a source package's code to read its metadata.
package pypi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// The glibc versions for which a wheel is taken: from manylinux2014's to Debian 12's.
const oldestGlibc, newestGlibc = 17, 36

var availableVersions = regexp.MustCompile(`(?m)^Available versions: (.*\S)`)

// Client asks for the Linux wheels of one architecture.
type Client struct {
	Environ []string
	// Arch is as Go names it.
	Arch string
}

// Versions lists a project's versions, pre-releases too, the newest first.
func (c Client) Versions(ctx context.Context, project string) ([]string, error) {
	printed, err := c.pip(ctx, "list the versions of "+project, "index", "versions", "--pre", project)
	if err != nil {
		return nil, err
	}
	match := availableVersions.FindStringSubmatch(printed)
	if match == nil {
		return nil, unavailable("pip lists no versions of %s.", project)
	}
	return strings.Split(match[1], ", "), nil
}

// Download saves one version's wheel in an empty directory, and returns its path.
func (c Client) Download(ctx context.Context, project, version, dir string) (string, error) {
	if _, err := c.pip(ctx, "download "+project+" "+version, "download", "--no-deps", "--dest", dir, project+"==="+version); err != nil {
		return "", err
	}
	saved, err := os.ReadDir(dir)
	if err != nil || len(saved) != 1 {
		return "", errors.Join(err, unavailable("pip saved %d files for %s %s.", len(saved), project, version))
	}
	return filepath.Join(dir, saved[0].Name()), nil
}

func (c Client) pip(ctx context.Context, purpose string, args ...string) (string, error) {
	args = append(args, "--only-binary=:all:", "--ignore-requires-python", "--no-input", "--no-color", "--disable-pip-version-check")
	machine := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(c.Arch)
	for glibc := newestGlibc; glibc >= oldestGlibc; glibc-- {
		args = append(args, fmt.Sprintf("--platform=manylinux_2_%d_%s", glibc, machine))
	}
	// The working directory may be a pull request's, and a version manager would let it choose the Python.
	neutral, err := os.MkdirTemp("", "dsh-testkit-pip-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(neutral)
	cmd := exec.CommandContext(ctx, "pip3", args...)
	cmd.Dir, cmd.Env = neutral, slices.Concat(c.Environ, []string{"PIP_REQUIRE_VIRTUALENV=0", "PIP_QUIET=0"})
	printed, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", unavailable("pip could not %s: %s", purpose, words.Excerpt(lastLines(string(failure.Stderr))))
	} else if err != nil {
		return "", report.PipMissing.Errorf("pip is needed to %s, and does not run: %v.", purpose, err)
	}
	return string(printed), nil
}

// lastLines keeps pip's verdict and the line before it, which names a refused connection or certificate.
func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return words.OneLine(strings.Join(lines[max(len(lines)-2, 0):], " "))
}

func unavailable(format string, args ...any) error {
	return report.RegistryUnavailable.Errorf(format, args...).WithFix("Check pip's index, token, proxy and CA settings with `pip3 config debug`, then run again.")
}
