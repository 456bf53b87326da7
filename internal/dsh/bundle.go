package dsh

import (
	"path"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// settings is the host's own field of a manifest.
type settings struct {
	Bundle struct{ Patch any }
	Client any
}

func settingsOf(m *manifest.Manifest) (s settings) {
	m.Field("dsh", &s)
	return s
}

// Patches returns a bundle's patch files. Newer hosts take a list.
func Patches(m *manifest.Manifest) (patches []string) {
	declared := settingsOf(m).Bundle.Patch
	list, isList := declared.([]any)
	if !isList {
		list = []any{declared}
	}
	for _, item := range list {
		if patch, isText := item.(string); isText {
			patches = append(patches, path.Clean(patch))
		}
	}
	return patches
}

// HasClient reports whether a package declares a browser half.
func HasClient(m *manifest.Manifest) bool { return settingsOf(m).Client != nil }

// BundleOf reads what a manifest tells this host.
func (h *Host) BundleOf(m *manifest.Manifest) facts.Bundle {
	ranges := RangesOf(m)
	bundle := facts.Bundle{Patches: Patches(m), HasClient: HasClient(m), Client: m.Export("./client"), Ranges: ranges.Texts()}
	if at := slices.IndexFunc(ranges, func(r facts.HostRange) bool { return !InRanges(h.Version, r.Range) }); at >= 0 {
		bundle.Excluding = &ranges[at]
	}
	return bundle
}
