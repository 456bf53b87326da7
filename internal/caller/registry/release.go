package registry

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// Release is one version of a package.
type Release struct {
	*manifest.Manifest
	Version string
	Dist    struct{ Tarball, Integrity, Shasum string }

	text []byte
}

// Versions returns a package's versions and dist-tags, as the registry has them now.
func (c *Client) Versions(ctx context.Context, name string) (versions []string, tags map[string]string, err error) {
	const justFetched = 10 * time.Second
	metadata, err := c.metadata(ctx, name, "", Full, justFetched)
	if err != nil {
		return nil, nil, err
	}
	defer metadata.Close()
	found, err := metadata.readIndex()
	return found.Versions, found.Tags, err
}

// Release returns one version of a package, with its manifest.
func (c *Client) Release(ctx context.Context, name, version string) (*Release, error) {
	release, err := c.find(ctx, name, Full, version, nil)
	if err != nil {
		return nil, err
	}
	release.Manifest, err = manifest.Parse(release.text)
	return release, err
}

// find looks in stored metadata of any age first, since a release never changes, and then asks the registry.
func (c *Client) find(ctx context.Context, name string, form Form, version string, orElse func(*Release) bool) (*Release, error) {
	base, err := c.base(name)
	if err != nil {
		return nil, err
	}
	for _, stored := range slices.Compact([]Form{form, Full}) {
		_, path := c.locate(base, name, "", stored)
		if metadata, err := openMetadata(path); err == nil {
			if release, err := metadata.takeRelease(version, orElse); err == nil {
				return release, nil
			}
		}
	}
	metadata, err := c.metadata(ctx, name, "", form, 0)
	if err != nil {
		return nil, err
	}
	return metadata.takeRelease(version, orElse)
}

// takeRelease returns the version or, without it, the first release that orElse picks. It closes the metadata.
func (m *Metadata) takeRelease(version string, orElse func(*Release) bool) (*Release, error) {
	defer m.Close()
	found, err := m.readIndex()
	if err != nil {
		return nil, err
	}
	read := func(i int) (*Release, error) {
		offset, size := found.Spans[i][0], found.Spans[i][1]
		release := &Release{Version: found.Versions[i], text: make([]byte, size)}
		_, err := m.ReadAt(release.text, offset)
		var fields struct {
			Dist jsontext.Value `json:"dist"`
		}
		_ = json.Unmarshal(release.text, &fields, asNodeReads) // a release that is no object has no tarball
		dist := stringMembers(fields.Dist)
		release.Dist.Tarball, release.Dist.Integrity, release.Dist.Shasum = dist["tarball"], dist["integrity"], dist["shasum"]
		return release, err
	}
	if i := slices.Index(found.Versions, version); i >= 0 {
		return read(i)
	}
	for i := 0; orElse != nil && i < len(found.Versions); i++ {
		if release, err := read(i); err != nil || orElse(release) {
			return release, err
		}
	}
	return nil, ErrNotFound
}
