package dsh

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// exemptionsFile is where a profile lists the plugins that may run outside their ranges.
const exemptionsFile = "compatibility.json"

// Ranges are what a plugin asks of the host's version. A host must be in all of them.
type Ranges []facts.HostRange

// RangesOf gives engines.dsh, which decides alone, or else the peer ranges of the host's packages. The manifest may be nil.
func RangesOf(m *manifest.Manifest) (ranges Ranges) {
	if m == nil {
		return nil
	}
	if wanted, declared := m.Engines["dsh"]; declared {
		return Ranges{{Section: "engines", Name: "dsh", Range: wanted}}
	}
	for _, name := range slices.Sorted(maps.Keys(m.PeerDependencies)) {
		if name == PackageName || strings.HasPrefix(name, PackageName+"-") {
			ranges = append(ranges, facts.HostRange{Section: "peerDependencies", Name: name, Range: m.PeerDependencies[name]})
		}
	}
	return ranges
}

// InRanges reports whether a host is in all of them. Prereleases match ranges, and what is no range, such as workspace:^, excludes nothing.
func InRanges(host string, ranges ...string) bool {
	version, err := semver.NewVersion(host)
	return err != nil || !slices.ContainsFunc(ranges, func(text string) bool {
		allowed, err := semver.NewConstraint(text)
		if err != nil {
			return false
		}
		allowed.IncludePrerelease = true
		return !allowed.Check(version)
	})
}

// Texts gives each range once, as it is written.
func (ranges Ranges) Texts() []string {
	var texts []string
	for _, r := range ranges {
		if !slices.Contains(texts, r.Range) {
			texts = append(texts, r.Range)
		}
	}
	return texts
}

// Exempt lets a plugin run on this host though its ranges exclude it. A host that lacks the command enforces no ranges either.
func (h *Host) Exempt(ctx context.Context, step string, plugin *facts.Package) error {
	_, err := h.Runner.Run(ctx, h.command(step, "plugin", "--profile", h.Profile, "allow-version", plugin.ID(), "--dsh-version", h.Version, "--accept-risk"))
	return err
}

// ForgetExemptions takes back what Exempt stored, which would otherwise look like the plugin's.
func (h *Host) ForgetExemptions() error {
	if err := os.Remove(filepath.Join(h.profileDir(), exemptionsFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
