package pack

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
)

var (
	// Any registry's or mirror's address for a tarball: the package's name, "/-/" and the file.
	lockedTarball = regexp.MustCompile(`https?://[^"'\s]*?/((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)/-/(?:@[\w.-]+/)?([^"'\s#/?]+\.tgz)`)
)

// restore installs the development dependencies, frozen.
func (j *job) restore(ctx context.Context, pm manager, m *manifest.Manifest) error {
	if err := j.useManager(pm); err != nil {
		return err
	}
	// Yarn 2 and later run no script before an install.
	if pm.dir == j.dir && len(m.DevDependencies)+len(m.Dependencies) == 0 && !pm.berry() {
		return nil
	}
	toRoot, _ := filepath.Rel(j.dir, pm.dir)
	j.pkg.Packing.Project = facts.PackProject{Manager: pm.name, Root: toRoot, Lockfile: pm.lockfile, Declared: pm.declared, DeclaredLine: pm.root.LineOf("packageManager")}
	if other := pm.disagreement(); other != "" {
		return j.stop(facts.PackFailure{Step: facts.MatchLockfile, Output: other})
	}
	if pm.lockfile != "" {
		undo, err := j.pointAtGateway(filepath.Join(pm.dir, pm.lockfile))
		if err != nil {
			return err
		}
		defer undo()
	}
	argv := pm.installCommand()
	outcome, err := j.run(ctx, "restore", pm.dir, argv...)
	if err != nil || outcome.OK() {
		return err
	}
	return j.stop(facts.PackFailure{Step: facts.RestoreDeps, Command: strings.Join(argv, " "), Output: outcome.Text()})
}

// disagreement describes a lockfile that the declared manager cannot use, or returns "".
func (m manager) disagreement() string {
	if m.lockfile == "" && m.foreignLockfile != "" {
		return m.foreignLockfile
	}
	if m.name != yarn || m.lockfile == "" {
		return ""
	}
	switch text, _ := os.ReadFile(filepath.Join(m.dir, m.lockfile)); {
	case m.berry() && strings.Contains(string(text), "# yarn lockfile v1"):
		return "a yarn.lock of Yarn 1"
	case !m.berry() && isBerryLock(text):
		return "a yarn.lock of Yarn 2 or later"
	}
	return ""
}

// pointAtGateway rewrites the addresses in a lockfile and keeps the integrity values. Package managers follow
// those addresses whatever registry is set. undo restores the file, since a shrinkwrap is packed.
func (j *job) pointAtGateway(lockfile string) (undo func(), err error) {
	text, err := os.ReadFile(lockfile)
	if err != nil {
		return nil, err
	}
	undo = func() { _ = os.WriteFile(lockfile, text, 0o644) }
	return undo, os.WriteFile(lockfile, lockedTarball.ReplaceAll(text, []byte(j.Registry+"/$1/-/$2")), 0o644)
}
