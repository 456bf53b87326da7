package dsh

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
	"github.com/org/dsh-testkit/internal/shared/words"
)

//go:embed probe/*.js probe/package.json
var probeFiles embed.FS

// WebProfile is the profile that serves the page.
const WebProfile = "web"

// Host is one installed DSH with one fresh home.
type Host struct {
	Version, Profile string
	Toolkit          string
	// Home is the DSH home, Workspace the host's working directory, and Scratch a directory of our own.
	Home, Workspace, Scratch string
	Env                      []string
	Runner                   process.Runner
	Baseline                 *Baseline

	launcher           string
	runsInstallScripts bool
}

// Open finds the launcher and writes the probe.
func (h *Host) Open() error {
	dir, err := filepath.EvalSymlinks(filepath.Join(h.Toolkit, "host", "node_modules", PackageName))
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(dir, manifest.FileName))
	if err != nil {
		return err
	}
	var declared struct{ Bin struct{ DSH string } }
	if err := json.Unmarshal(text, &declared); err != nil || declared.Bin.DSH == "" {
		return report.HostBroken.Errorf("DSH %s declares no dsh command.", h.Version)
	}
	h.launcher = filepath.Join(dir, declared.Bin.DSH)
	h.Env = append(slices.Clip(h.Env), "DSH_HOME="+h.Home, "DSH_TELEMETRY_DISABLED=1")
	return os.CopyFS(h.Scratch, fs.FS(probeFiles))
}

func (h *Host) profileDir() string { return filepath.Join(h.Home, "profiles", h.Profile) }

// InstallDir is where the profile's plugins and their dependencies are.
func (h *Host) InstallDir() string { return filepath.Join(h.profileDir(), "node_modules") }

func (h *Host) run(ctx context.Context, step string, args ...string) (process.Outcome, error) {
	argv, env := append([]string{"node", h.launcher}, args...), h.Env
	if !h.runsInstallScripts {
		env = append(slices.Clip(env), process.NoFetchProxy)
	}
	return h.Runner.Run(ctx, process.Command{Step: step, Argv: argv, Dir: h.Workspace, Env: env})
}

// Add installs a plugin as a user would, under pnpm's default policy but for the builds that are allowed.
func (h *Host) Add(ctx context.Context, step string, plugin *facts.Package, allowedBuilds []string) error {
	if h.runsInstallScripts = len(allowedBuilds) > 0; h.runsInstallScripts || len(plugin.Packing.Siblings) > 0 {
		if err := h.allowBuilds(ctx, step, plugin, allowedBuilds); err != nil {
			return err
		}
	}
	outcome, err := h.run(ctx, step, "plugin", "--profile", h.Profile, "add", plugin.Tarball, "--save-exact")
	if err != nil {
		return err
	}
	if !outcome.OK() {
		return h.diagnoseInstall(plugin, outcome)
	}
	if !slices.Contains(h.bundles(), plugin.Name) {
		return report.InstallFailed.Errorf("The host installed %s and did not add it to the profile's bundles.", plugin.Name).
			WithFix("Check `dsh.bundle` in package.json. The host printed:\n%s", words.Excerpt(outcome.Stderr)).At(plugin.AtKey("dsh"))
	}
	return nil
}

// allowBuilds edits the profile's pnpm settings as users are told to.
func (h *Host) allowBuilds(ctx context.Context, step string, plugin *facts.Package, names []string) error {
	path := filepath.Join(h.profileDir(), "pnpm-workspace.yaml")
	if _, err := os.Stat(path); err != nil { // any plugin command creates the profile
		if _, err := h.run(ctx, step+"-profile", "plugin", "--profile", h.Profile, "--version"); err != nil {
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

// Remove uninstalls a plugin and checks that it is gone.
func (h *Host) Remove(ctx context.Context, step, name string) error {
	outcome, err := h.run(ctx, step, "plugin", "--profile", h.Profile, "remove", name)
	switch {
	case err != nil:
		return err
	case !outcome.OK():
		return report.UninstallFailed.Errorf("`dsh plugin remove %s` failed: %s.", name, h.tidy(pnpmCause(outcome.Text())))
	case slices.Contains(h.bundles(), name):
		return report.UninstallFailed.Errorf("%s is still among the profile's bundles after `dsh plugin remove`.", name)
	}
	return nil
}

func (h *Host) bundles() []string {
	var profile struct {
		DSH struct{ Profile struct{ Bundles []string } }
	}
	text, _ := textfile.Read(filepath.Join(h.profileDir(), manifest.FileName), manifest.MaxBytes)
	_ = json.Unmarshal(text, &profile) // a profile that cannot be read has no bundles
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

// tidy takes the container's paths out of a host's message.
func (h *Host) tidy(text string) string {
	return strings.NewReplacer(
		"file://"+h.InstallDir()+"/", "", h.InstallDir()+"/", "", "file://"+h.Home, "dsh-home", h.Home, "dsh-home",
	).Replace(strings.TrimSpace(text))
}
