package pack

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	// Any registry's or mirror's address for a tarball: the package's name, "/-/" and the file.
	lockedTarball = regexp.MustCompile(`https?://[^"'\s]*?/((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)/-/(?:@[\w.-]+/)?([^"'\s#/?]+\.tgz)`)
	staleLockfile = regexp.MustCompile(`OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|LOCKFILE_BREAKING_CHANGE|NO_LOCKFILE|are in sync|lockfile needs to be updated|YN0028`)
)

// restore installs the development dependencies, frozen.
func (j *job) restore(ctx context.Context, pm manager, m *manifest.Manifest) error {
	if err := j.useManager(pm); err != nil {
		return err
	}
	// Yarn 2 and later run no script before an install.
	if pm.dir == j.pkg.dir && len(m.DevDependencies)+len(m.Dependencies) == 0 && !pm.berry() {
		return nil
	}
	toRoot, _ := filepath.Rel(j.pkg.dir, pm.dir)
	lockfileAt := j.pkg.At(path.Join(toRoot, pm.lockfile), 0)
	if other := pm.disagreement(); other != "" {
		return report.LockfileMismatch.Errorf("packageManager is %s, but the lockfile is %s.", pm.declared, other).
			WithFix("Run `%s install`, commit the lockfile that it writes and delete any other; or correct `packageManager`.", pm.name).
			At(j.pkg.At(path.Join(toRoot, manifest.FileName), pm.root.LineOf("packageManager")))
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
	switch {
	case err != nil || outcome.OK():
		return err
	case pm.lockfile != "" && staleLockfile.MatchString(outcome.Text()):
		return report.LockfileMismatch.Errorf("%s does not match package.json, so `%s` refuses it.", pm.lockfile, strings.Join(argv, " ")).
			WithFix("Run `%s install` and commit the lockfile. It printed:\n%s", pm.name, words.Excerpt(firstLines(outcome.Text(), 10))).At(lockfileAt)
	}
	return report.RestoreFailed.Errorf("Packing needs the development dependencies, and `%s` failed.", strings.Join(argv, " ")).
		WithFix("Make it succeed in a fresh clone. It printed:\n%s", words.Excerpt(outcome.Text())).
		At(j.pkg.At(manifest.FileName, m.LineOf("devDependencies")))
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

func firstLines(text string, count int) string {
	lines := strings.SplitN(strings.TrimSpace(text), "\n", count+1)
	return strings.Join(lines[:min(len(lines), count)], "\n")
}
