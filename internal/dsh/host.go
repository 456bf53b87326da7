package dsh

import (
	"embed"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/process"
)

//go:embed probe/*.js probe/*.cjs probe/package.json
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

	launcher           launcher
	runsInstallScripts bool
}

// Open finds the launcher and writes the probe.
func (h *Host) Open() (err error) {
	if h.launcher, err = findLauncher(filepath.Join(h.Toolkit, "host")); err != nil {
		return fmt.Errorf("find the launcher of DSH %s: %w", h.Version, err)
	}
	h.Env = append(slices.Clip(h.Env), HomeVariable+"="+h.Home, "DSH_TELEMETRY_DISABLED=1")
	return os.CopyFS(h.Scratch, fs.FS(probeFiles))
}

func (h *Host) profileDir() string { return filepath.Join(h.Home, "profiles", h.Profile) }

// InstallDir is where the profile's plugins and their dependencies are.
func (h *Host) InstallDir() string { return filepath.Join(h.profileDir(), "node_modules") }

// command is a run of the host's launcher that ends by itself.
func (h *Host) command(step string, args ...string) process.Command {
	env := h.Env
	if !h.runsInstallScripts {
		env = append(slices.Clip(env), process.NoFetchProxy)
	}
	return process.Command{Step: step, Argv: h.launcher.argv(args...), Dir: h.Workspace, Env: env}
}

// Tidy takes the container's paths out of a host's message.
func (h *Host) Tidy(text string) string {
	return strings.NewReplacer(fileURL(h.InstallDir())+"/", "", h.InstallDir()+"/", "", fileURL(h.Home), "dsh-home", h.Home, "dsh-home").Replace(strings.TrimSpace(text))
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
