package pack

import (
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

var mentionsBuild = regexp.MustCompile(`\bbuild\b`)

// packScriptsOf lists the package's scripts that `npm pack` runs.
func packScriptsOf(m *manifest.Manifest) []string {
	return slices.DeleteFunc([]string{"prepack", "prepare", "postpack"}, func(name string) bool { return m.Scripts[name] == "" })
}

// warnAboutBuilds looks at the source before anything has run in it.
func (j *job) warnAboutBuilds(m *manifest.Manifest) {
	warn := func(f report.Finding, script string) {
		j.pkg.Warnings = append(j.pkg.Warnings, f.At(j.pkg.At(manifest.FileName, m.LineOf("scripts", script))))
	}
	if script := UnrunBuild(m); script != "" && j.Build == "" {
		warn(report.BuildNotRun.Warnf("Packing does not run the script %s, so the test uses whatever it last built.", script).
			WithFix("Run it from `prepack`, or add to dsh-testkit.yaml:\nsubject:\n  build: %s", script), script)
	}
	if j.Source.Kind != wire.Git {
		return
	}
	if entry := m.Export("."); m.Scripts["prepare"] != "" {
		warn(report.GitNeedsBuild.Warnf("Users who install %s from Git must allow its prepare script, which pnpm blocks by default.", m.Name), "prepare")
	} else if !j.pkg.InSource(entry) && (j.Build != "" || m.Scripts["prepack"] != "") {
		delete(j.pkg.files, entry) // it is about to be built
		warn(report.GitNeedsBuild.Warnf("%s is not committed, so users who install %s from Git need a build, which pnpm blocks by default.", entry, m.Name), "prepack")
	}
}

// UnrunBuild returns the build script that no pack script stands for, or "".
func UnrunBuild(m *manifest.Manifest) string {
	for _, script := range []string{"build", "prepublishOnly"} {
		command := m.Scripts[script]
		if command == "" {
			continue
		}
		if slices.ContainsFunc(packScriptsOf(m), func(name string) bool {
			return m.Scripts[name] == command || mentionsBuild.MatchString(m.Scripts[name])
		}) {
			return ""
		}
		return script
	}
	return ""
}
