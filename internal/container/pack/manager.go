package pack

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

const (
	npm  = "npm"
	pnpm = "pnpm"
	yarn = "yarn"
	bun  = "bun"
)

func isManager(name string) bool { return slices.Contains([]string{npm, pnpm, yarn, bun}, name) }

// The last release of each line, for projects that declare no exact version.
const (
	pnpm7, pnpm8, pnpm9, pnpm10, pnpm11 = "7.33.7", "8.15.9", "9.15.9", "10.34.11", "11.29.2"
	yarn1, yarn3, yarn4                 = "1.22.22", "3.8.7", "4.19.0"
	bun1                                = "1.5.0"
	// The last that writes version 8 of yarn.lock, which later ones would want to migrate.
	yarn4Lock8 = "4.9.2"
)

// In the order in which several are tried, when nothing says which is live.
var lockfiles = []struct{ file, manager string }{
	{"pnpm-lock.yaml", pnpm}, {"npm-shrinkwrap.json", npm}, {"package-lock.json", npm}, {"yarn.lock", yarn}, {"bun.lock", bun}, {"bun.lockb", bun},
}

var (
	declaration     = regexp.MustCompile(`^(npm|pnpm|yarn|bun)@(\d+\.\d+\.\d+[\w.-]*(?:\+[\w.]+)?)$`)
	pnpmLockVersion = regexp.MustCompile(`(?m)^lockfileVersion: ['"]?(\d+)`)
	yarnLockVersion = regexp.MustCompile(`\n__metadata:\n +version: (\d+)`)
	managerCall     = regexp.MustCompile(`\b(pnpm|yarn|bun)x? `)
	// pnpm 11 replaced these, and reads only registries and credentials from .npmrc.
	pnpm10Setting = regexp.MustCompile(`(?m)^(onlyBuiltDependencies|ignoredBuiltDependencies|neverBuiltDependencies):|` +
		`^(auto-install-peers|node-linker|shamefully-hoist|public-hoist-pattern|link-workspace-packages|inject-workspace-packages)\b`)
)

// manager is one way to install a project.
type manager struct {
	name string
	// version is "" for the one that the image has. It may end in a hash, which Corepack checks.
	version string
	// lockfile is its own, or "".
	lockfile string
}

func (m manager) isBerry() bool { return m.name == yarn && !strings.HasPrefix(m.version, "1.") }

// managers lists the ways to install the project, the likeliest first. There is always one.
func (p *project) managers(ourPnpm string) []manager {
	name, wanted := p.declaredManager()
	var all []manager
	add := func(name, lockfile string) {
		versions := p.versionsOf(name, lockfile, wanted, ourPnpm)
		if lockfile == "" {
			versions = versions[:1]
		}
		for _, version := range versions {
			if name == pnpm && strings.Split(version, "+")[0] == ourPnpm {
				version = ""
			}
			all = append(all, manager{name, version, lockfile})
		}
	}
	likeliest := cmp.Or(name, p.impliedManager())
	for _, isLikeliest := range []bool{true, false} {
		for _, lock := range lockfiles {
			if p.has(lock.file) && isLikeliest == (lock.manager == likeliest) && (name == "" || name == lock.manager) {
				add(lock.manager, lock.file)
			}
		}
	}
	if len(all) == 0 {
		add(cmp.Or(likeliest, npm), "")
	}
	return all
}

// declaredManager reads packageManager or devEngines. wanted is a version, a range or "".
func (p *project) declaredManager() (name, wanted string) {
	if match := declaration.FindStringSubmatch(cmp.Or(p.PackageManager, p.plugin.PackageManager)); match != nil {
		return match[1], match[2]
	}
	if name, wanted = p.DevEngine("packageManager"); !isManager(name) {
		return "", ""
	}
	return name, wanted
}

// impliedManager goes by the files, ranges and commands that only one manager understands.
func (p *project) impliedManager() string {
	scripts := slices.Concat(slices.Sorted(maps.Values(p.plugin.Scripts)), slices.Sorted(maps.Values(p.Scripts)))
	ranges := " " + strings.Join(slices.Collect(maps.Values(p.declared())), " ")
	switch call := managerCall.FindStringSubmatch(strings.Join(scripts, "\n")); {
	case p.has(manifest.PnpmWorkspaceFile) || p.Pnpm != nil:
		return pnpm
	case call != nil:
		return call[1]
	case strings.Contains(ranges, " workspace:"):
		return yarn
	case strings.Contains(ranges, " link:"):
		return pnpm
	}
	return ""
}

// versionsOf lists the versions of a manager that may be the project's, the likeliest first.
func (p *project) versionsOf(name, lockfile, wanted, ourPnpm string) []string {
	if declaration.MatchString(name + "@" + wanted) {
		return []string{wanted}
	}
	var versions []string
	switch name {
	case npm:
		return []string{""}
	case bun:
		return []string{bun1}
	case yarn:
		versions = []string{p.yarnVersion(lockfile), yarn4, yarn3, yarn1}
	case pnpm:
		versions = p.pnpmVersions(lockfile, ourPnpm)
	}
	if allowed, err := semver.NewConstraint(cmp.Or(wanted, p.Engines[name])); err == nil {
		fitting := slices.DeleteFunc(append(slices.Clone(versions), map[string][]string{pnpm: {pnpm11}}[name]...), func(version string) bool {
			return !allowed.Check(semver.MustParse(version))
		})
		if len(fitting) > 0 {
			versions = fitting
		}
	}
	if name == yarn {
		return versions[:1]
	}
	return versions
}

// pnpmVersions may list several, since pnpm 9 to 12 write one lockfile format and read their settings from different places.
func (p *project) pnpmVersions(lockfile, ours string) []string {
	switch match := pnpmLockVersion.FindStringSubmatch(p.read(lockfile)); {
	case match != nil && match[1] == "5":
		return []string{pnpm7}
	case match != nil && match[1] == "6":
		return []string{pnpm8}
	}
	settings := p.read(manifest.PnpmWorkspaceFile)
	if !strings.Contains(settings, "allowBuilds:") && (p.Pnpm != nil || pnpm10Setting.MatchString(settings+"\n"+p.read(".npmrc"))) {
		return []string{pnpm10, pnpm9, ours}
	}
	return []string{ours, pnpm10, pnpm9}
}

func (p *project) yarnVersion(lockfile string) string {
	switch match := yarnLockVersion.FindStringSubmatch(p.read(lockfile)); {
	case match == nil && lockfile == "" && (p.has(".yarnrc.yml") || needsOwnPack(p.plugin.Manifest)):
		return yarn4
	case match == nil:
		return yarn1
	case match[1] == "8":
		return yarn4Lock8
	case len(match[1]) == 1 && match[1] < "8":
		return yarn3
	}
	return yarn4
}

// foreignLockfile returns a lockfile that the declared manager cannot use, where it has none of its own.
func (p *project) foreignLockfile(m manager) string {
	if m.lockfile == "yarn.lock" && strings.TrimSpace(p.read(m.lockfile)) != "" && m.isBerry() != yarnLockVersion.MatchString(p.read(m.lockfile)) {
		return m.lockfile
	}
	for _, lock := range lockfiles {
		if m.lockfile == "" && p.has(lock.file) {
			return lock.file
		}
	}
	return ""
}

func (p *project) installCommand(m manager, frozen bool) []string {
	argv := []string{m.name, "install"}
	switch {
	case m.name == npm && frozen:
		return []string{npm, "ci", "--include=dev"}
	case m.name == npm:
		return append(argv, "--include=dev", "--no-save")
	case m.isBerry() && frozen:
		return append(argv, "--immutable")
	case frozen:
		argv = append(argv, "--frozen-lockfile")
	case m.name == pnpm:
		argv = append(argv, "--no-frozen-lockfile")
	}
	if m.name == pnpm && p.inForeignWorkspace {
		argv = append(argv, "--ignore-workspace")
	}
	if m.name == pnpm && len(p.plugin.Bundled()) > 0 && p.plugin.dir == p.dir { // links cannot be bundled
		argv = append(argv, "--config.node-linker=hoisted")
	}
	return argv
}

// packCommand returns the manager's own pack, or nil if it rewrites no more than npm's.
func (m manager) packCommand(out string) []string {
	switch {
	case m.name == pnpm:
		return []string{pnpm, "pack", "--pack-destination", out}
	case m.name == bun:
		return []string{bun, "pm", "pack", "--destination", out}
	case m.isBerry():
		return []string{yarn, "pack", "--out", filepath.Join(out, "package.tgz")}
	}
	return nil
}
