package dsh

import (
	"github.com/Masterminds/semver/v3"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// BundleOf reads what a manifest tells this host.
func (h *Host) BundleOf(m *manifest.Manifest) facts.Bundle {
	bundle := facts.Bundle{Patches: m.Patches(), HasClient: m.HasClient(), Client: m.Export("./client")}
	if version, err := semver.NewVersion(h.Version); err == nil {
		bundle.ExcludingPeers = m.PeersExcluding(PackageName, version)
	}
	return bundle
}
