package worker

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// The names under which two of the watched directories are reported.
const (
	dshHome  = "dsh-home"
	userHome = "home"
)

// diskHistory is what the file observer remembers between steps.
type diskHistory struct {
	afterInstall, ofOldVersion, beforeUpdate observe.Snapshot
	storedByOldVersion                       map[string][]byte
	// packages and profile are the installation as it was before the host last started.
	packages observe.Snapshot
	profile  map[string]string
	// unclean says that a host ended without disposing its plugins.
	unclean bool
}

// under applies a test to the part of a name that follows its root.
func under(root, name string, test func(string) bool) bool {
	inside, ok := strings.CutPrefix(name, root+"/")
	return ok && test(inside)
}

func (a *attempt) snapshot() observe.Snapshot {
	return a.watched.Snapshot(func(name string) bool {
		return under(dshHome, name, dsh.IsInstallDir) || under(userHome, name, dsh.IsUnpackDir)
	})
}

// writes maps reported names to the write that a probe saw of them.
func (a *attempt) writes() map[string]dsh.Write {
	byName := map[string]dsh.Write{}
	for _, write := range a.probed.Writes {
		name := a.watched.Name(write.Path)
		if _, isKnown := byName[name]; !isKnown || write.Origin == nil || !write.Origin.Guessed { // a guess excuses no earlier write
			byName[name] = write
		}
	}
	return byName
}

func files(_ context.Context, r *run) (facts.Files, error) {
	return r.listFiles(r.Scenario.Observers.Canary != scenario.Off), nil
}

func (r *run) listFiles(scansForCanary bool) facts.Files {
	seen := facts.Files{Patches: map[string]string{}, Unclean: r.disk.unclean}
	for name, digest := range r.host.PatchDigests() {
		seen.Patches[dshHome+"/"+name] = digest
	}
	now, writes := r.snapshot(), r.writes()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		entry := facts.Entry{
			Name: name, Generic: generic(name, writes), Dir: now[name].Type.IsDir(),
			AtInstall: r.disk.afterInstall.Has(name) && !r.disk.ofOldVersion.Has(name), ByOldVersion: now.Same(name, r.disk.ofOldVersion),
			HostConfig: under(dshHome, name, dsh.IsHostConfig), InDefaultHome: under(userHome, name, dsh.IsDefaultHome),
		}
		if write := cmp.Or(writes[name], writes[entry.Generic]); write.Writer != (facts.Writer{}) {
			entry.Writer = &write.Writer
		} else if under(dshHome, name, dsh.IsHalfWritten) { // the host was stopped in the middle of a write
			entry.Writer = &facts.Writer{ByHost: true}
		}
		entry.ByGuess = r.effects().made[name] || entry.Writer != nil && entry.Writer.Origin != nil && entry.Writer.Origin.Guessed
		entry.HoldsCanary = scansForCanary && !entry.ByOldVersion && !r.isGuessedResult(name) && r.runner.canary.InFile(r.watched.Path(name))
		seen.Entries = append(seen.Entries, entry)
	}
	return seen
}

// isGuessedResult tells a file that may hold what a guess asked for, such as the session with a tool's listing of the environment.
func (r *run) isGuessedResult(name string) bool {
	return r.effects().made[name] || r.effects().changed[name] && under(dshHome, name, dsh.IsSessionLog)
}

// generic returns the name with the random part of a temp directory as the probe reports it, or "" when it lies in none.
func generic(name string, writes map[string]dsh.Write) (replaced string) {
	for end := len(facts.RandomTail) + 1; end <= len(name); end++ {
		if end == len(name) || name[end] == '/' {
			if candidate := name[:end-len(facts.RandomTail)] + facts.RandomTail; writes[candidate].Temporary {
				name = candidate + name[end:]
				replaced = name
			}
		}
	}
	return replaced
}

const packagesRoot = "node_modules"

func (a *attempt) snapshotPackages() observe.Snapshot {
	return observe.Roots{packagesRoot: a.host.InstallDir()}.Snapshot(func(name string) bool {
		// pnpm's own state and tools' caches are rebuilt, not lost.
		return strings.HasPrefix(name, packagesRoot+"/.") || path.Base(name) == "__pycache__" || strings.HasSuffix(name, "/node_modules/.cache")
	})
}

func (a *attempt) rememberInstallation() {
	if a.Scenario.Observers.Filesystem != scenario.Off {
		a.disk.packages, a.disk.profile = a.snapshotPackages(), a.host.ProfileDigests()
	}
}

func installation(_ context.Context, r *run) (changed facts.Installation, err error) {
	if r.disk.packages == nil {
		return changed, errNothingToSee
	}
	now, writes := r.snapshotPackages(), r.writes()
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if inside := strings.TrimPrefix(name, packagesRoot+"/"); !now[name].Type.IsDir() && !now.Same(name, r.disk.packages) {
			changed.Packages = append(changed.Packages, facts.Change{
				Name: inside, ByGuess: r.effects().changed[name], Origin: writes[r.watched.Name(path.Join(r.host.InstallDir(), inside))].Origin,
			})
		}
	}
	profile := r.host.ProfileDigests()
	for _, file := range slices.Sorted(maps.Keys(profile)) {
		if name := dshHome + "/" + file; profile[file] != r.disk.profile[file] {
			changed.Profile = append(changed.Profile, facts.Change{Name: name, Origin: writes[name].Origin})
		}
	}
	return changed, nil
}
