package dsh

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/pack"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/textfile"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	pnpmDetail     = regexp.MustCompile(`(?s)╰─▶ (.+?)(\n\s*\n|\n\s*help:|$)`)
	gatewayAddress = regexp.MustCompile(`http://127\.0\.0\.1:\d+/?`)
	ignoredBuilds  = regexp.MustCompile(`Ignored build scripts: (.+)`)
	nameBeforeSpec = regexp.MustCompile(`^` + manifest.NamePattern)
	newestServed   = regexp.MustCompile(`The latest release of (\S+) is "(.+?)"`)
	lowerBound     = regexp.MustCompile(`\d+\.\d+\.\d+[\w.-]*`)
	wrongPlatform  = regexp.MustCompile(`(?i)UNSUPPORTED_PLATFORM|Unsupported platform`)
)

// Add installs a plugin as a user would, under pnpm's default policy but for the builds that are allowed.
// It leaves alive what the install started.
func (h *Host) Add(ctx context.Context, step string, plugin *facts.Package, allowedBuilds []string) (facts.Install, error) {
	if h.runsInstallScripts = len(allowedBuilds) > 0; h.runsInstallScripts || len(plugin.Packing.Siblings) > 0 {
		if err := h.configurePnpm(ctx, step, plugin, allowedBuilds); err != nil {
			return facts.Install{}, err
		}
	}
	command := h.command(step, "plugin", "--profile", h.Profile, "add", plugin.Tarball, "--save-exact")
	command.KeepStrays = true
	outcome, err := h.Runner.Run(ctx, command)
	install := facts.Install{Listed: slices.Contains(h.bundles(), plugin.Name), Version: h.InstalledVersion(plugin.Name)}
	if !outcome.OK() {
		install.Failure = h.installFailure(outcome.Text())
	}
	if !outcome.OK() || !install.Listed {
		install.Output = words.Excerpt(h.Tidy(outcome.Text()))
	}
	return install, err
}

func (h *Host) installFailure(output string) *facts.InstallFailure {
	failure := &facts.InstallFailure{
		Reason: h.Tidy(pnpmCause(output)), Missing: missingPackages(output),
		WrongPlatform: wrongPlatform.MatchString(output), HostRefused: strings.Contains(output, "is incompatible with dsh"),
	}
	if match := ignoredBuilds.FindStringSubmatch(failure.Reason); match != nil {
		for spec := range strings.SplitSeq(match[1], ", ") {
			failure.BlockedBuilds = append(failure.BlockedBuilds, nameBeforeSpec.FindString(spec))
		}
	}
	return failure
}

func missingPackages(output string) (missing []facts.MissingPackage) {
	for _, spec := range pack.MissingSpecs(output) {
		name, version := pack.SplitSpec(spec)
		listed := strings.Contains(output, path.Base(name)+"-"+version+".tgz")
		missing = append(missing, facts.MissingPackage{Name: name, Version: version, Listed: listed, Superseded: isSuperseded(name, version, output)})
	}
	return missing
}

func isSuperseded(name, wanted, output string) bool {
	lowest, err := semver.NewVersion(lowerBound.FindString(wanted))
	return err == nil && slices.ContainsFunc(newestServed.FindAllStringSubmatch(output, -1), func(match []string) bool {
		newest, err := semver.NewVersion(match[2])
		return err == nil && match[1] == name && newest.GreaterThan(lowest)
	})
}

// pnpmCause picks the sentence of pnpm's output that says why it failed.
func pnpmCause(output string) string {
	if missing := missingPackages(output); len(missing) > 0 {
		return "the registry does not have " + missing[0].String()
	}
	cause := words.Excerpt(output)
	if match := pnpmDetail.FindStringSubmatch(output); match != nil {
		cause = match[1]
	} else if match := thrownError.FindStringSubmatch(output); match != nil {
		cause = match[1]
	}
	return strings.TrimSuffix(words.OneLine(gatewayAddress.ReplaceAllString(cause, "the registry/")), ".")
}

// configurePnpm allows builds in the profile's pnpm settings as users are told to, and offers the plugin's siblings.
func (h *Host) configurePnpm(ctx context.Context, step string, plugin *facts.Package, names []string) error {
	path := filepath.Join(h.profileDir(), "pnpm-workspace.yaml")
	if _, err := os.Stat(path); err != nil { // any plugin command creates the profile
		if _, err := h.Runner.Run(ctx, h.command(step+"-profile", "plugin", "--profile", h.Profile, "--version")); err != nil {
			return err
		}
	}
	text, err := textfile.Read(path, manifest.MaxBytes)
	settings := map[string]any{}
	if err == nil {
		err = yaml.Unmarshal(text, &settings)
	}
	if err != nil {
		return fmt.Errorf("read the profile's pnpm settings: %w", err)
	}
	allowed, _ := settings["allowBuilds"].(map[string]any)
	if allowed == nil {
		allowed = map[string]any{}
	}
	for _, name := range names {
		allowed[name] = true
	}
	if slices.Contains(names, plugin.Name) { // pnpm knows a tarball by its path, not by its name alone
		relative, _ := filepath.Rel(h.profileDir(), plugin.Tarball)
		allowed[plugin.Name+"@file:"+relative] = true
	}
	settings["allowBuilds"] = allowed
	offerSiblings(settings, plugin)
	if text, err = yaml.Marshal(settings); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

// Remove uninstalls a plugin.
func (h *Host) Remove(ctx context.Context, step, name string) (facts.Removal, error) {
	outcome, err := h.Runner.Run(ctx, h.command(step, "plugin", "--profile", h.Profile, "remove", name))
	if err != nil {
		return facts.Removal{}, err
	}
	removal := facts.Removal{StillListed: slices.Contains(h.bundles(), name)}
	if !outcome.OK() {
		removal.Failure = h.Tidy(pnpmCause(outcome.Text()))
	}
	return removal, nil
}

func (h *Host) bundles() []string {
	var profile struct {
		DSH struct{ Profile struct{ Bundles []string } }
	}
	text, _ := textfile.Read(filepath.Join(h.profileDir(), manifest.FileName), manifest.MaxBytes)
	_ = json.Unmarshal(text, &profile, facts.Encoding) // a profile that cannot be read has no bundles
	return profile.DSH.Profile.Bundles
}

// InstalledVersion returns the version of a plugin as it is on disk, or "".
func (h *Host) InstalledVersion(name string) string {
	installed, err := manifest.Read(filepath.Join(h.InstallDir(), name, manifest.FileName))
	if err != nil {
		return ""
	}
	return installed.Version
}
