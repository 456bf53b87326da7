package pack

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

var (
	// Any registry's or mirror's address for a tarball: the package's name, "/-/" and the file.
	tarballAddress = regexp.MustCompile(`https?://[^"'\s]*?/((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)/-/(?:@[\w.-]+/)?([^"'\s#/?]+\.tgz)`)
	otherSettings  = regexp.MustCompile(`LOCKFILE_CONFIG_MISMATCH|LOCKFILE_BREAKING_CHANGE|UNSUPPORTED_ENGINE`)
	staleLockfile  = regexp.MustCompile(`OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|LOCKFILE_BREAKING_CHANGE|(NO|BROKEN)_LOCKFILE|LOCKFILE_MISSING_DEPENDENCY|` +
		`are in sync|with an existing package-lock|lockfile needs to be updated|YN0028|lockfile is frozen`)
)

// restore readies the tree for a package's scripts: Git, the development dependencies, and the siblings that it is built with.
func (j *job) restore(ctx context.Context, p *member) (err error) {
	if !j.restored {
		if err := j.openRepository(ctx); err != nil {
			return err
		}
		// Yarn 2 and later run no script before an install.
		if len(j.project.members) > 1 || len(j.project.DevDependencies)+len(j.project.RuntimeDependencies()) > 0 || j.project.dir != j.dir || j.manager.isBerry() {
			if j.manager, err = j.install(ctx, j.project); err != nil {
				return err
			}
		}
		j.restored = true
	}
	return j.buildSiblings(ctx, p)
}

// install tries each lockfile, frozen, and returns the manager that succeeded. A stale lockfile stops no release from a laptop, so it stops none here.
func (j *job) install(ctx context.Context, p *project) (manager, error) {
	managers := p.managers(j.PnpmVersion)
	first := managers[0]
	toProject, _ := filepath.Rel(j.dir, p.dir)
	if foreign := p.foreignLockfile(first); foreign != "" {
		j.pkg.Packing.Stale = &facts.StaleLockfile{File: filepath.Join(toProject, foreign), Manager: first.name, Declared: first.name + "@" + strings.Split(cmp.Or(first.version, j.PnpmVersion), "+")[0]}
		return first, j.installUnlocked(ctx, p, first)
	}
	if first.lockfile == "" {
		return first, j.installUnlocked(ctx, p, first)
	}
	var stale, broken *failure
	var hopeless string // a lockfile that no other version of its manager would take either
	for _, m := range managers {
		if m.lockfile == hopeless {
			continue
		}
		err := j.installWith(ctx, p, m, p.installCommand(m, true)...)
		if m.name == npm && hasPeerConflict(j.recoverable(err)) {
			if again := j.installWith(ctx, p, m, append(p.installCommand(m, true), legacyPeers)...); j.recoverable(again) == nil {
				err = again
			}
		}
		failed := j.recoverable(err)
		switch {
		case failed == nil:
			return m, err
		case staleLockfile.MatchString(failed.Output):
			stale = cmp.Or(stale, failed)
		case stale == nil || m.lockfile != first.lockfile:
			broken = cmp.Or(broken, failed)
		}
		if !otherSettings.MatchString(failed.Output) {
			hopeless = m.lockfile
		}
	}
	if broken != nil {
		return first, errors.Join(broken, j.use(first))
	}
	j.pkg.Packing.Stale = &facts.StaleLockfile{File: filepath.Join(toProject, first.lockfile), Manager: first.name, Output: stale.Output}
	return first, j.installUnlocked(ctx, p, first)
}

// Only npm installs peers and insists that they agree. The author may have it set otherwise, or use another manager.
const legacyPeers = "--legacy-peer-deps"

func hasPeerConflict(failed *failure) bool {
	return failed != nil && (strings.Contains(failed.Output, "ERESOLVE") || strings.Contains(failed.Output, "from lock file") || failed.Lack == facts.LacksIndirect)
}

func (j *job) installUnlocked(ctx context.Context, p *project, m manager) error {
	argv := p.installCommand(m, false)
	err := j.installWith(ctx, p, m, argv...)
	if failed := j.recoverable(err); m.name == npm && failed != nil && (hasPeerConflict(failed) || failed.Lack == facts.LacksDeclared) {
		return j.installWith(ctx, p, m, append(argv, legacyPeers)...)
	}
	return err
}

func (j *job) installWith(ctx context.Context, p *project, m manager, argv ...string) error {
	if err := errors.Join(j.use(m), os.RemoveAll(filepath.Join(p.dir, "node_modules"))); err != nil {
		return err
	}
	// Managers follow a lockfile's addresses whatever registry is set. The file is put back, since a shrinkwrap is packed.
	if m.lockfile != "" && m.lockfile != "bun.lockb" {
		undo, err := rewrite(filepath.Join(p.dir, m.lockfile), tarballAddress, j.Registry+"/$1/-/$2")
		if err != nil {
			return err
		}
		defer undo()
	}
	return j.must(ctx, facts.RestoreDeps, "restore", p.dir, argv...)
}
