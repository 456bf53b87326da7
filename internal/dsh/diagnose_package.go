package dsh

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	pnpmDetail      = regexp.MustCompile(`(?s)╰─▶ (.+?)(\n\s*\n|\n\s*help:|$)`)
	gatewayAddress  = regexp.MustCompile(`http://127\.0\.0\.1:\d+/?`)
	ignoredBuilds   = regexp.MustCompile(`Ignored build scripts: (.+)`)
	nameBeforeSpec  = regexp.MustCompile(`^` + manifest.NamePattern)
	absentPackage   = regexp.MustCompile(`127\.0\.0\.1:\d+/((?:@[\w.-]+(?:/|%2[fF]))?[\w.-]+)\S*: .*404`)
	absentVersion   = regexp.MustCompile(`No matching version found for ((` + manifest.NamePattern + `)@.+?)(?: while| published|\n|$)`)
	thrownError     = regexp.MustCompile(`(?m)^\w*Error: (?:dsh: )?(.+)$`)
	yamlErrorAtLine = regexp.MustCompile(`YAMLException: (.+?) \((\d+):\d+\)`)
)

// CheckPackage reads the tarball for what would make the host certain to fail, and returns warnings besides.
func (h *Host) CheckPackage(plugin *facts.Package) ([]report.Finding, error) {
	var warnings []report.Finding
	if excluded := h.excludingPeers(plugin); len(excluded) > 0 {
		warnings = append(warnings, report.PeerExcludesHost.Warnf("The peer range %s of %s excludes DSH %s; newer hosts skip such a bundle.",
			plugin.PeerDependencies[excluded[0]], excluded[0], h.Version).At(plugin.AtKey("peerDependencies", excluded[0])))
	}
	patches := plugin.Patches()
	if len(patches) == 0 {
		return warnings, report.NoBundle.Errorf("package.json has no dsh.bundle.patch, so %s would install and do nothing.", plugin.Name).At(plugin.AtKey("dsh"))
	}
	for _, patch := range patches {
		if !plugin.Packed[patch] {
			return warnings, notPacked(plugin, "dsh.bundle.patch names", patch, patch).At(plugin.AtKey("dsh", "patch"))
		}
	}
	return warnings, nil
}

func (h *Host) excludingPeers(plugin *facts.Package) []string {
	version, err := semver.NewVersion(h.Version)
	if err != nil {
		return nil
	}
	return plugin.PeersExcluding(PackageName, version)
}

// notPacked explains a file that the tarball lacks. need says who wants it, and written is how they spell it.
func notPacked(plugin *facts.Package, need, written, file string) report.Finding {
	if plugin.InSource(file) {
		fix := fmt.Sprintf("Add %q to `files` in package.json.", strings.Split(file, "/")[0])
		if plugin.Files == nil {
			fix = "List what to publish under `files` in package.json; without it npm leaves out what .npmignore or .gitignore names."
		}
		return report.FileNotPacked.Errorf("%s %s, which is in your repository but not in the tarball.", need, written).WithFix("%s", fix)
	}
	finding := report.FileNotPacked.Errorf("%s %s, which is not in the tarball.", need, written)
	for name := range plugin.Packed {
		if strings.EqualFold(name, file) || name == file+".js" || name == file+"/index.js" {
			return finding.WithFix("The tarball has %s. Spell the path exactly: Node adds no extension, and Linux minds letter case.", name)
		}
	}
	return finding.WithFix("Correct the path, or build the file before packing.")
}

func (h *Host) diagnoseInstall(plugin *facts.Package, outcome process.Outcome) report.Finding {
	output := outcome.Text()
	if match := ignoredBuilds.FindStringSubmatch(pnpmCause(output)); match != nil {
		return buildBlocked(plugin, match[1])
	}
	if absent, name := absentDependency(output); absent != "" {
		return report.DependencyNotFound.Errorf("%s depends on %s, which the registry does not have.", plugin.Name, absent).At(plugin.AtKey("dependencies", name))
	}
	if plugin.ManifestHasMark {
		return markedManifest(plugin)
	}
	return report.InstallFailed.Errorf("`dsh plugin add` failed: %s.", h.tidy(pnpmCause(output))).
		WithFix("Make the tarball install with pnpm. It printed:\n%s", words.Excerpt(h.tidy(output))).At(plugin.AtKey("dependencies"))
}

func buildBlocked(plugin *facts.Package, list string) report.Finding {
	var names []string
	for spec := range strings.SplitSeq(list, ", ") {
		names = append(names, nameBeforeSpec.FindString(spec))
	}
	at := plugin.AtKey("dependencies", names[0])
	if slices.Contains(names, plugin.Name) {
		at = plugin.AtKey("scripts")
	}
	return report.BuildBlocked.Errorf("pnpm blocks the install script of %s by default, so `dsh plugin add` fails for users.", strings.Join(names, " and ")).
		WithFix("Ship the built files and drop the script. Or tell users to list the package under `allowBuilds` in the profile's pnpm-workspace.yaml, "+
			"and add to dsh-testkit.yaml:\nallow:\n  builds: ['%s']", strings.Join(names, "', '")).At(at)
}

func absentDependency(output string) (spec, name string) {
	if match := absentVersion.FindStringSubmatch(output); match != nil {
		return match[1], match[2]
	}
	if match := absentPackage.FindStringSubmatch(output); match != nil {
		name = strings.NewReplacer("%2f", "/", "%2F", "/").Replace(match[1])
	}
	return name, name
}

// pnpmCause picks the sentence of pnpm's output that says why it failed.
func pnpmCause(output string) string {
	if absent, _ := absentDependency(output); absent != "" {
		return "the registry does not have " + absent
	}
	cause := words.Excerpt(output)
	if match := pnpmDetail.FindStringSubmatch(output); match != nil {
		cause = match[1]
	} else if match := thrownError.FindStringSubmatch(output); match != nil {
		cause = match[1]
	}
	cause = gatewayAddress.ReplaceAllString(strings.Join(strings.Fields(cause), " "), "the registry/")
	return words.Cut(strings.TrimSuffix(cause, "."), 600)
}

func markedManifest(plugin *facts.Package) report.Finding {
	return report.ManifestInvalid.Errorf("package.json starts with a byte-order mark, which npm accepts and the host does not.").
		WithFix("Save package.json as UTF-8 without a byte-order mark.").At(plugin.At(manifest.FileName, 1))
}

func (h *Host) diagnosePatch(plugin *facts.Package, stderr string) report.Finding {
	if plugin.ManifestHasMark {
		return markedManifest(plugin)
	}
	patches := plugin.Patches()
	patch := patches[max(slices.IndexFunc(patches, func(file string) bool { return strings.Contains(stderr, file) }), 0)]
	if match := yamlErrorAtLine.FindStringSubmatch(stderr); match != nil {
		line, _ := strconv.Atoi(match[2])
		finding := report.PatchInvalid.Errorf("%s is not valid YAML: %s.", patch, match[1]).At(plugin.At(patch, line))
		if lines := strings.Split(string(plugin.Read(patch)), "\n"); line > 0 && line <= len(lines) {
			if key, value, found := strings.Cut(strings.TrimSpace(lines[line-1]), ": @"); found {
				return finding.WithFix("A value that starts with @ needs quotes:\n%s: '@%s'", key, value)
			}
		}
		return finding
	}
	if _, isList := plugin.DSH.Bundle.Patch.([]any); isList && strings.Contains(stderr, "ERR_INVALID_ARG_TYPE") {
		return report.PatchInvalid.Errorf("dsh.bundle.patch is a list, and DSH %s takes only one path.", h.Version).
			WithFix("Name one patch file, or test on a host that takes a list.").At(plugin.AtKey("dsh", "patch"))
	}
	cause := cmp.Or(lastGroup(thrownError, stderr), strings.TrimSpace(words.Excerpt(stderr)))
	return report.PatchInvalid.Errorf("The host cannot assemble the profile with %s: %s.", patch, h.tidy(cause)).At(plugin.At(patch, 1))
}

// lastGroup returns the first group of the last match, which for a chain of errors is the deepest.
func lastGroup(pattern *regexp.Regexp, text string) string {
	matches := pattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return ""
	}
	return matches[len(matches)-1][1]
}
