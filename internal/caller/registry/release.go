package registry

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// Release is one version of a package.
type Release struct {
	*manifest.Manifest `json:"-"`
	Version            string `json:"-"`
	Dist               struct{ Tarball, Integrity, Shasum string }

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
	for _, stored := range slices.Compact([]Form{form, Full}) {
		_, path, err := c.metadataPath(name, "", stored)
		if err != nil {
			return nil, err
		}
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
		_ = json.Unmarshal(release.text, release) // a field of the wrong type stays empty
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
