package pack

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

const (
	npm  = "npm"
	pnpm = "pnpm"
	yarn = "yarn"
)

// In the order that decides between several lockfiles when no manager is declared.
var lockfiles = []struct{ file, manager string }{
	{"pnpm-lock.yaml", pnpm}, {"yarn.lock", yarn}, {"npm-shrinkwrap.json", npm}, {"package-lock.json", npm},
}

// The last release that writes each older lockfile format, for projects that declare no version.
const (
	yarnClassic = "1.22.22"
	yarnBerry   = "4.9.2"
)

var (
	pnpmByLockVersion = map[string]string{"5": "7.33.7", "6": "8.15.9"}
	pnpmLockVersion   = regexp.MustCompile(`(?m)^lockfileVersion: '?(\d+)`)
	declaration       = regexp.MustCompile(`^(npm|pnpm|yarn)@(\d+\.\d+\.\d+[\w.-]*)(\+[\w.]+)?$`)
)

// manager is the package manager of a source tree.
type manager struct {
	name string
	// version is "" for the one that the image has.
	version string
	// dir is the root of the project: where it installs, and where its lockfile is.
	dir string
	// lockfile is its own; foreignLockfile is another manager's, when it has none.
	lockfile, foreignLockfile string
	// declared is the packageManager field, and root the manifest that holds it.
	declared string
	root     *manifest.Manifest
}

func (m manager) berry() bool { return m.name == yarn && !strings.HasPrefix(m.version, "1.") }

// chooseManager goes by packageManager, then by the lockfile.
func (j *job) chooseManager() manager {
	m := manager{dir: j.root, root: &manifest.Manifest{}}
	root, err := manifest.Read(filepath.Join(j.root, manifest.FileName))
	if err == nil {
		m.root = root
	}
	isPnpmWorkspace := exists(filepath.Join(j.root, "pnpm-workspace.yaml"))
	if !isPnpmWorkspace && len(m.root.WorkspaceGlobs()) == 0 && j.dir != j.root { // a plain folder of a Git source
		m.dir = j.dir
		m.root, _ = manifest.Read(filepath.Join(m.dir, manifest.FileName)) // read without error before
	}
	m.declared = m.root.PackageManager
	if match := declaration.FindStringSubmatch(m.declared); match != nil {
		m.name, m.version = match[1], match[2]
	}
	for _, lock := range slices.Backward(lockfiles) {
		if !exists(filepath.Join(m.dir, lock.file)) {
			continue
		}
		if m.version == "" || m.name == lock.manager {
			m.name, m.lockfile = lock.manager, lock.file
		} else {
			m.foreignLockfile = lock.file
		}
	}
	switch {
	case m.name == "" && isPnpmWorkspace:
		m.name = pnpm
	case m.name == "":
		m.name = npm
	case m.version == "":
		m.version = m.versionFromLockfile()
	}
	return m
}

func (m manager) versionFromLockfile() string {
	text, _ := os.ReadFile(filepath.Join(m.dir, m.lockfile))
	if match := pnpmLockVersion.FindSubmatch(text); m.name == pnpm && match != nil {
		return pnpmByLockVersion[string(match[1])]
	}
	switch {
	case m.name != yarn:
		return ""
	case isBerryLock(text):
		return yarnBerry
	}
	return yarnClassic
}

func isBerryLock(text []byte) bool { return bytes.Contains(text, []byte("\n__metadata:")) }

// useManager puts the chosen version first on the PATH of this packing alone, so that scripts find it too
// and `dsh plugin` keeps the pinned pnpm.
func (j *job) useManager(m manager) error {
	if m.version == "" || m.name == pnpm && m.version == j.PnpmVersion {
		return nil
	}
	// Each Yarn refuses the other's settings.
	if m.berry() {
		j.env = append(j.env, "YARN_NPM_REGISTRY_SERVER="+j.Registry, "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1",
			"YARN_ENABLE_IMMUTABLE_INSTALLS=false", "YARN_ENABLE_TELEMETRY=false")
	} else if m.name == yarn {
		j.env = append(j.env, "YARN_REGISTRY="+j.Registry)
	}
	bin := filepath.Join(j.area, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	for _, variable := range j.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			j.env = append(j.env, "PATH="+bin+":"+path)
		}
	}
	shim := fmt.Sprintf("#!/bin/sh\nexec corepack %s@%s \"$@\"\n", m.name, m.version)
	return os.WriteFile(filepath.Join(bin, m.name), []byte(shim), 0o755)
}

func (m manager) installCommand() []string {
	frozen := m.lockfile != ""
	switch {
	case m.name == npm && frozen:
		return []string{npm, "ci", "--include=dev"}
	case m.name == npm:
		return []string{npm, "install", "--include=dev", "--no-package-lock"}
	case m.name == pnpm:
		return []string{pnpm, "install", map[bool]string{true: "--frozen-lockfile", false: "--no-frozen-lockfile"}[frozen]}
	case !frozen:
		return []string{yarn, "install"}
	case m.berry():
		return []string{yarn, "install", "--immutable"}
	}
	return []string{yarn, "install", "--frozen-lockfile", "--non-interactive"}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
