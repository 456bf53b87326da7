package dsh

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

var (
	managedByInstalls = regexp.MustCompile(`^profiles/([^/]+/)?(node_modules|\.plugin-manager)$`)
	halfWritten       = regexp.MustCompile(`(^storages/(.+/)?\.[0-9a-f-]{36}|\.[0-9a-f]{12})\.tmp$`)
	hostConfig        = regexp.MustCompile(`^(profiles/[^/]+/)?cordis\.patch\.yml$|^profiles/[^/]+/package\.json$`)
)

// The DSH home is where HomeVariable says or, for most users, at DefaultHome in their own.
const (
	HomeVariable = "DSH_HOME"
	DefaultHome  = ".dsh"
)

// IsSessionLog reports whether a path in the DSH home is the host's record of a conversation.
func IsSessionLog(path string) bool { return strings.HasPrefix(path, "sessions/") }

// MentionsHomeVariable reports whether a plugin's code could tell whether that variable is set.
func (h *Host) MentionsHomeVariable(plugin *facts.Plugin) bool {
	for file := range plugin.Packed {
		if strings.HasSuffix(file, "js") {
			if text, _ := os.ReadFile(filepath.Join(h.InstallDir(), plugin.Name, file)); bytes.Contains(text, []byte(HomeVariable)) {
				return true
			}
		}
	}
	return false
}

// WithoutHomeVariable returns the host as a user has it whose own home is the folder above the DSH home.
func (h Host) WithoutHomeVariable() *Host {
	h.Env = append(slices.DeleteFunc(slices.Clone(h.Env), func(v string) bool { return strings.HasPrefix(v, HomeVariable+"=") }), "HOME="+filepath.Dir(h.Home))
	return &h
}

// SavedConfig maps the paths of the user's patches and of the profile to their content, which is nil for an absent one.
type SavedConfig map[string][]byte

// SaveConfig reads the files that decide what the host loads.
func (h *Host) SaveConfig() SavedConfig {
	saved := SavedConfig{}
	for _, file := range slices.Concat(h.patchFiles(), h.profileFiles()) {
		saved[filepath.Join(h.Home, file)], _ = os.ReadFile(filepath.Join(h.Home, file))
	}
	return saved
}

// Restore puts the files back, and reports whether any had changed.
func (saved SavedConfig) Restore() (changed bool, err error) {
	for path, was := range saved {
		if now, _ := os.ReadFile(path); bytes.Equal(now, was) && (now == nil) == (was == nil) {
			continue
		}
		if changed, err = true, errors.Join(err, os.RemoveAll(path)); was != nil {
			err = errors.Join(err, os.WriteFile(path, was, 0o644))
		}
	}
	return changed, err
}

func (h *Host) patchFiles() []string {
	return []string{"cordis.patch.yml", "profiles/" + h.Profile + "/cordis.patch.yml"}
}

func (h *Host) profileFiles() []string {
	return []string{"profiles/" + h.Profile + "/package.json", "profiles/" + h.Profile + "/pnpm-workspace.yaml"}
}

// IsInstallDir reports whether a path in the DSH home is a tree that pnpm or the host rebuilds as it likes.
func IsInstallDir(path string) bool { return managedByInstalls.MatchString(path) }

// IsUnpackDir reports whether a path in the user's home is where a host that is one executable unpacks what it comes to need.
func IsUnpackDir(path string) bool { return path == ".cache/pkg" }

// IsHostConfig reports whether a path in the DSH home is a patch or a profile.
func IsHostConfig(path string) bool { return hostConfig.MatchString(path) }

// IsHalfWritten reports whether a path in the DSH home is named as the host names a file that it has yet to move into place.
func IsHalfWritten(path string) bool { return halfWritten.MatchString(path) }

// IsDefaultHome reports whether a path in the user's home lies where the DSH home is unless it is moved.
func IsDefaultHome(path string) bool {
	return path == DefaultHome || strings.HasPrefix(path, DefaultHome+"/")
}

// PatchDigests maps the user's patch files, by their path in the DSH home, to their digests. An absent one has "".
func (h *Host) PatchDigests() map[string]string {
	return h.digests(h.patchFiles()...)
}

// ProfileDigests does the same for the files that only installs may change.
func (h *Host) ProfileDigests() map[string]string {
	return h.digests(h.profileFiles()...)
}

func (h *Host) digests(paths ...string) map[string]string {
	digests := map[string]string{}
	for _, path := range paths {
		text, err := textfile.Read(filepath.Join(h.Home, path), manifest.MaxBytes)
		if digests[path] = report.Digest(text); os.IsNotExist(err) {
			digests[path] = ""
		}
	}
	return digests
}
