package dsh

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

var (
	managedByInstalls = regexp.MustCompile(`^profiles/([^/]+/)?node_modules$`)
	hostConfig        = regexp.MustCompile(`^(profiles/[^/]+/)?cordis\.patch\.yml$|^profiles/[^/]+/package\.json$`)
)

// IsInstallDir reports whether a path in the DSH home is a tree that pnpm or the host rebuilds as it likes.
func IsInstallDir(path string) bool { return managedByInstalls.MatchString(path) }

// IsHostConfig reports whether a path in the DSH home is a patch or a profile.
func IsHostConfig(path string) bool { return hostConfig.MatchString(path) }

// IsDefaultHome reports whether a path in the user's home lies where the DSH home is unless it is moved.
func IsDefaultHome(path string) bool { return path == ".dsh" || strings.HasPrefix(path, ".dsh/") }

// PatchDigests maps the user's patch files, by their path in the DSH home, to their digests. An absent one has "".
func (h *Host) PatchDigests() map[string]string {
	return h.digests("cordis.patch.yml", "profiles/"+h.Profile+"/cordis.patch.yml")
}

// ProfileDigests does the same for the files that only installs may change.
func (h *Host) ProfileDigests() map[string]string {
	return h.digests("profiles/"+h.Profile+"/package.json", "profiles/"+h.Profile+"/pnpm-workspace.yaml")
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
