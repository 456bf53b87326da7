package judge

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var staleLockfile = regexp.MustCompile(`OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|LOCKFILE_BREAKING_CHANGE|NO_LOCKFILE|are in sync|lockfile needs to be updated|YN0028`)

// PackingFindings words what packing met. An error among them means that there is no tarball.
func PackingFindings(pkg *facts.Package) []report.Finding {
	packing := pkg.Packing
	if packing.Stop != nil {
		return []report.Finding{packingStopped(pkg, *packing.Stop)}
	}
	var findings []report.Finding
	if script := packing.UnrunBuild; script != "" {
		findings = append(findings, report.BuildNotRun.Warnf("Packing does not run the script %s, so the test uses whatever it last built.", script).
			WithFix("Run it from `prepack`, or add to dsh-testkit.yaml:\nsubject:\n  build: %s", script).At(pkg.AtKey("scripts", script)))
	}
	switch packing.GitBuild {
	case "prepare":
		findings = append(findings, report.GitNeedsBuild.Warnf("Users who install %s from Git must allow its prepare script, which pnpm blocks by default.", pkg.Name).At(pkg.AtKey("scripts", "prepare")))
	case "prepack":
		findings = append(findings, report.GitNeedsBuild.Warnf("%s is not committed, so users who install %s from Git need a build, which pnpm blocks by default.", pkg.Export("."), pkg.Name).At(pkg.AtKey("scripts", "prepack")))
	}
	return findings
}

// PackingSummary is the stage's line for a package that has a tarball.
func PackingSummary(pkg *facts.Package) string {
	return fmt.Sprintf("packed %s, %s", pkg.ID(), words.Count(len(pkg.Packed), "file"))
}

func packingStopped(pkg *facts.Package, stop facts.PackFailure) report.Finding {
	input, project, printed := pkg.Source.Input, pkg.Packing.Project, words.Excerpt(stop.Output)
	switch stop.Step {
	case facts.FetchSource:
		return report.SourceUnavailable.Errorf("%s could not be fetched.", input).WithFix("%s It printed:\n%s", report.SourceUnavailable.Entry().Fix, printed)
	case facts.ReadManifest:
		return report.ManifestInvalid.Errorf("The manifest of %s cannot be used: %s.", input, stop.Output).At(pkg.At(manifest.FileName, stop.Line))
	case facts.FindScript:
		return report.PackFailed.Errorf("subject.build names the script %q, which package.json does not have.", stop.Scripts[0]).
			WithFix("Name one of the package's scripts in `subject.build`.")
	case facts.MatchLockfile:
		return report.LockfileMismatch.Errorf("packageManager is %s, but the lockfile is %s.", project.Declared, stop.Output).
			WithFix("Run `%s install`, commit the lockfile that it writes and delete any other; or correct `packageManager`.", project.Manager).
			At(pkg.At(path.Join(project.Root, manifest.FileName), project.DeclaredLine))
	case facts.RestoreDeps:
		if project.Lockfile != "" && staleLockfile.MatchString(stop.Output) {
			return report.LockfileMismatch.Errorf("%s does not match package.json, so `%s` refuses it.", project.Lockfile, stop.Command).
				WithFix("Run `%s install` and commit the lockfile. It printed:\n%s", project.Manager, printed).At(pkg.At(path.Join(project.Root, project.Lockfile), 0))
		}
		return report.RestoreFailed.Errorf("Packing needs the development dependencies, and `%s` failed.", stop.Command).
			WithFix("Make it succeed in a fresh clone. It printed:\n%s", printed).At(pkg.AtKey("devDependencies"))
	case facts.InspectTarball:
		return report.TarballInvalid.Errorf("The tarball of %s cannot be used: %s.", input, stop.Output)
	}
	what, keys := "`"+stop.Command+"`", []string{"scripts"}
	if len(stop.Scripts) > 0 {
		what, keys = what+", which runs "+strings.Join(stop.Scripts, " and ")+",", append(keys, stop.Scripts[0])
	}
	if stop.Step == facts.RunScript {
		what = "The script " + stop.Scripts[0]
	}
	return report.PackFailed.Errorf("%s failed in a clean copy of the source.", what).
		WithFix("Make it succeed with only the committed files and the declared dependencies. It printed:\n%s", printed).At(pkg.AtKey(keys...))
}
