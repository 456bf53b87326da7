package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// PackingFindings words what packing met. An error among them means that there is no tarball.
func PackingFindings(pkg *facts.Package) []report.Finding {
	packing := pkg.Packing
	var findings []report.Finding
	if packing.Stop != nil {
		findings = append(findings, packingStopped(pkg, packing.Stop))
	}
	if failed := packing.GaveUp; failed != nil {
		cause, fix := packingCause(failed)
		findings = append(findings, report.BuildNotRun.Warnf("The test uses the built files that the source already holds, which a release would build again: %s.", cause).
			WithFix("%s If those files are what you publish, set `subject.build` to `none`.%s", fix, packingPrinted(failed)).At(packingPosition(pkg, failed)))
	}
	if failed := packing.Prepublish; failed != nil {
		cause, _ := packingCause(failed)
		findings = append(findings, report.PrepublishFailed.Warnf("The tarball is complete, but %s.", cause).
			WithFix("%s%s", report.PrepublishFailed.Entry().Fix, packingPrinted(failed)).At(packingPosition(pkg, failed)))
	}
	if packing.Stale != nil {
		findings = append(findings, packingStaleLockfile(pkg, packing.Stale))
	}
	if pkg.Source.Kind == wire.Git && packing.Stop == nil {
		findings = append(findings, packingFromGit(pkg)...)
	}
	return findings
}

// PackingSummary is the stage's line for a package that has a tarball.
func PackingSummary(pkg *facts.Package) string {
	summary := fmt.Sprintf("packed %s, %s", pkg.ID(), words.Count(len(pkg.Packed), "file"))
	if ran := pkg.Packing.Ran; len(ran) > 0 {
		summary += ", after " + words.List(ran, 6)
	} else if pkg.Packing.GaveUp != nil {
		summary += ", without its scripts"
	}
	var siblings []string
	for _, sibling := range pkg.Packing.Siblings {
		siblings = append(siblings, sibling.Name)
	}
	if len(siblings) == 1 {
		summary += "; with its sibling " + siblings[0]
	} else if len(siblings) > 1 {
		summary += "; with its siblings " + words.List(siblings, 6)
	}
	return summary
}

func packingStopped(pkg *facts.Package, stop *facts.PackFailure) report.Finding {
	input := cmp.Or(stop.Sibling, pkg.Source.Input)
	code := report.PackFailed
	switch {
	case stop.Step == facts.FetchSource:
		return report.SourceUnavailable.Errorf("%s could not be fetched.", input).WithFix("%s%s", report.SourceUnavailable.Entry().Fix, packingPrinted(stop))
	case stop.Step == facts.ReadManifest:
		return report.ManifestInvalid.Errorf("The package.json of %s cannot be used: %s.", input, stop.Output).At(pkg.At(manifest.FileName, stop.Line))
	case stop.Step == facts.FindScript:
		return report.PackFailed.Errorf("subject.build names the script %q, which package.json does not have.", stop.Scripts[0]).
			WithFix("Name one of the package's scripts in `subject.build`, or `none`.")
	case stop.Step == facts.InspectTarball:
		return report.TarballInvalid.Errorf("The tarball of %s cannot be used: %s.", input, stop.Output)
	case stop.Lack == facts.LacksLocked || stop.Lack == facts.LacksIndirect:
		code = report.RegistryIncomplete
	case stop.Excused():
		code = report.BuildUnavailable
	case stop.Step == facts.RestoreDeps:
		code = report.RestoreFailed
	}
	cause, fix := packingCause(stop)
	if stop.Excused() {
		fix += " Or pack it yourself, and test the tarball."
	}
	return code.Errorf("The plugin could not be packed: %s.", cause).WithFix("%s%s", fix, packingPrinted(stop)).At(packingPosition(pkg, stop))
}

// packingCause gives a clause that says what failed and why, and the sentence that says what to do.
func packingCause(failed *facts.PackFailure) (cause, fix string) {
	what := "`" + failed.Command + "`"
	switch {
	case failed.Step == facts.RunScript:
		what = "the script " + failed.Scripts[0]
	case len(failed.Scripts) > 0:
		what += ", which runs " + strings.Join(failed.Scripts, " and ") + ","
	}
	if failed.Sibling != "" {
		what = "in its sibling " + failed.Sibling + ", " + what
	}
	lacked := words.List(failed.Lacked, 8)
	switch failed.Lack {
	case facts.LacksDeclared:
		return fmt.Sprintf("package.json asks for %s, which the registry does not have", lacked),
			"Correct the name or the range. If it is right, use a registry that serves it."
	case facts.LacksLocked:
		return fmt.Sprintf("the registry does not serve %s, which the lockfile pins", lacked), "Use a registry that serves all of the lockfile."
	case facts.LacksIndirect:
		return fmt.Sprintf("the registry does not serve %s, which %s needs", lacked, what), "Use a registry that serves it."
	case facts.LacksProgram:
		return fmt.Sprintf("%s needs the program %s, which the container does not have", what, lacked), "Use a base image that has it."
	case facts.LacksNetwork:
		return what + " needs a server or a credential that the container does not have", "Only public hosts can be reached while packing, and with no credentials."
	case facts.LacksNode:
		return fmt.Sprintf("%s failed on Node %s, which the project is not built with", what, lacked), "Choose the project's Node with --node."
	case facts.LacksHistory:
		return what + " needs more of Git than the one commit that the container gets", "Let the script do without earlier commits, their tags and remotes."
	case facts.LacksFiles:
		if lacked == "" {
			return what + " failed in a copy that holds only a part of this large repository", "Keep what the script reads in the package's workspace."
		}
		return fmt.Sprintf("%s failed without the dependencies outside the repository (%s)", what, words.List(failed.Lacked, 2)), "Depend on published versions."
	}
	return what + " failed in a clean copy of the source", "Make it succeed with only the committed files and the declared dependencies."
}

// packingPrinted quotes the output, unless the cause already holds all that it says.
func packingPrinted(failed *facts.PackFailure) string {
	if slices.Contains([]facts.PackLack{facts.LacksDeclared, facts.LacksLocked, facts.LacksIndirect}, failed.Lack) || strings.TrimSpace(failed.Output) == "" {
		return ""
	}
	return " It printed:\n" + words.Excerpt(failed.Output)
}

func packingPosition(pkg *facts.Package, failed *facts.PackFailure) report.Position {
	switch {
	case failed.Sibling != "":
		return pkg.AtKey("dependencies", failed.Sibling)
	case len(failed.Scripts) > 0:
		return pkg.AtKey("scripts", failed.Scripts[0])
	case failed.Step == facts.RestoreDeps:
		return pkg.AtKey("devDependencies")
	}
	return pkg.AtKey()
}

func packingStaleLockfile(pkg *facts.Package, stale *facts.StaleLockfile) report.Finding {
	const unlocked = "so the development dependencies were resolved anew"
	if stale.Declared != "" {
		return report.LockfileMismatch.Warnf("The project declares %s, which cannot use its %s, %s.", stale.Declared, stale.File, unlocked).
			WithFix("Run `%s install`, commit the lockfile that it writes and delete any other; or correct `packageManager`.", stale.Manager).At(pkg.At(stale.File, 0))
	}
	return report.LockfileMismatch.Warnf("%s does not match package.json, %s.", stale.File, unlocked).
		WithFix("Run `%s install` and commit the lockfile. The frozen install printed:\n%s", stale.Manager, words.Excerpt(stale.Output)).At(pkg.At(stale.File, 0))
}

// packingFromGit warns of what a release runs and an install from Git does not.
func packingFromGit(pkg *facts.Package) []report.Finding {
	ran, unbuilt := pkg.Packing.Ran, pkg.Packing.Unbuilt
	switch {
	case slices.Contains(ran, "prepare"):
		return []report.Finding{report.GitNeedsBuild.Warnf("Users who install %s from Git must allow its prepare script, which pnpm blocks by default.", pkg.Name).
			At(pkg.AtKey("scripts", "prepare"))}
	case len(unbuilt) > 0 && len(ran) > 0:
		return []report.Finding{report.GitNeedsBuild.Warnf("%s is not committed, so users who install %s from Git need a build, which they do not get by default.", unbuilt[0], pkg.Name).
			At(pkg.AtKey("scripts", ran[0]))}
	}
	return nil
}
