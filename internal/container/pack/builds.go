package pack

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

var mentionsBuild = regexp.MustCompile(`\bbuild\b`)

// packScriptsOf lists the package's scripts that `npm pack` runs.
func packScriptsOf(m *manifest.Manifest) []string {
	return slices.DeleteFunc([]string{"prepack", "prepare", "postpack"}, func(name string) bool { return m.Scripts[name] == "" })
}

// warnAboutBuilds looks at the source before anything has run in it.
func (j *job) warnAboutBuilds(m *manifest.Manifest) {
	if j.Build == "" {
		j.pkg.Packing.UnrunBuild = UnrunBuild(m)
	}
	switch {
	case j.Source.Kind != wire.Git:
	case m.Scripts["prepare"] != "":
		j.pkg.Packing.GitBuild = "prepare"
	case !exists(filepath.Join(j.dir, m.Export("."))) && (j.Build != "" || m.Scripts["prepack"] != ""):
		j.pkg.Packing.GitBuild = "prepack"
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
