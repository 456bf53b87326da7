package worker

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/observe"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const (
	inDSHHome = "dsh-home/"
	// randomTail stands for the characters that mkdtemp adds, in what the probe reports.
	randomTail = "XXXXXX"
)

// fileRecord is what the file observer remembers between steps.
type fileRecord struct {
	afterInstall, ofOldVersion observe.Snapshot
	// packages and profile are the installation as it was before the host last started.
	packages observe.Snapshot
	profile  map[string]string
	// writers holds who wrote which name, where the probe saw it.
	writers map[string]dsh.Write
	// unclean says that a host ended without disposing its plugins.
	unclean bool
}

func (l *lifecycle) snapshot() observe.Snapshot {
	return l.watched.Snapshot(func(name string) bool {
		inside, ok := strings.CutPrefix(name, inDSHHome)
		return ok && dsh.IsInstallDir(inside)
	})
}

// generic replaces the random part of a temp directory's name as the probe reports it.
func (l *lifecycle) generic(name string) string {
	for end := range len(name) + 1 {
		if end > len(randomTail) && (end == len(name) || name[end] == '/') {
			if candidate := name[:end-len(randomTail)] + randomTail; l.files.writers[candidate].Temporary {
				name = candidate + name[end:]
			}
		}
	}
	return name
}

// pattern returns the glob that matches the name in another run too.
func (l *lifecycle) pattern(name string) string {
	return observe.Pattern(strings.ReplaceAll(l.generic(name), randomTail, "\x01"))
}

// writerOf returns the recorded write of the name, or of the nearest directory above it that is not scaffolding.
func (l *lifecycle) writerOf(name string) dsh.Write {
	for ; strings.Contains(name, "/"); name = path.Dir(name) {
		for _, known := range []string{name, l.generic(name)} {
			if write, ok := l.files.writers[known]; ok && (write.ByHost || !l.control.Scaffolding[l.pattern(name)]) {
				return write
			}
		}
	}
	return dsh.Write{}
}

// learnFiles takes all that is on disk now as scaffolding.
func (l *lifecycle) learnFiles() {
	for name := range l.snapshot() {
		l.control.Scaffolding[l.pattern(name)] = true
		if l.role == asControl && path.Dir(name) == "tmp" { // the host's own caches, which another host may be filling right now
			l.control.Scaffolding[l.pattern(name)+"/**"] = true
		}
	}
	l.control.Patches = l.host.PatchDigests()
}

func (l *lifecycle) isScaffolding(name string) bool {
	pattern := l.pattern(name)
	top := strings.SplitN(pattern, "/", 3)
	return l.control.Scaffolding[pattern] || l.control.Scaffolding[top[0]+"/"+top[1]+"/**"]
}

func (l *lifecycle) snapshotPackages() observe.Snapshot {
	return observe.Roots{"node_modules": l.host.InstallDir()}.Snapshot(func(name string) bool {
		// pnpm's own state and tools' caches are rebuilt, not lost.
		return strings.HasPrefix(name, "node_modules/.") || path.Base(name) == "__pycache__" || strings.HasSuffix(name, "/node_modules/.cache")
	})
}

func (l *lifecycle) rememberInstallation() {
	if l.mode("filesystem") != scenario.Off {
		l.files.packages, l.files.profile = l.snapshotPackages(), l.host.ProfileDigests()
	}
}

// judgeInstallation looks, after the host has stopped, for changes to what only installs may change.
func (l *lifecycle) judgeInstallation() {
	if l.files.packages == nil || l.isLearning() {
		return
	}
	now := l.snapshotPackages()
	written := slices.DeleteFunc(now.ChangedSince(l.files.packages), func(name string) bool {
		isOwn := strings.HasPrefix(name, "node_modules/"+l.subject.Name+"/")
		return now[name].Type.IsDir() || !isOwn && len(l.companions) > 0
	})
	var findings []report.Finding
	if len(written) > 0 {
		write := l.files.writers[l.watched.Name(path.Join(path.Dir(l.host.InstallDir()), written[0]))]
		findings = append(findings, report.PackageWritten.Errorf("The plugin wrote %s inside the installed package, where the next update deletes it.", words.List(written, 3)).
			At(l.trial.At(write.Origin)))
	}
	findings = append(findings, l.changedConfig(l.files.profile, l.host.ProfileDigests())...)
	l.verify(report.Assertion{ID: "files.installation", Message: "the running plugin left its package and the profile as they were installed"}, findings...)
}

func (l *lifecycle) changedConfig(before, after map[string]string) []report.Finding {
	var findings []report.Finding
	for _, file := range slices.Sorted(maps.Keys(after)) {
		if name := inDSHHome + file; before[file] != after[file] && !observe.Covered(name, l.Scenario.Allow.Residue) {
			findings = append(findings, l.configChanged(name))
		}
	}
	return findings
}

func (l *lifecycle) configChanged(name string) report.Finding {
	return report.HostConfigChanged.Errorf("The plugin changed %s, which belongs to the user and outlives the plugin.", name).At(l.trial.At(l.files.writers[name].Origin))
}
