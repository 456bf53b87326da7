package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/manifest"
)

// Release is one version of a package.
type Release struct {
	*manifest.Manifest `json:"-"`
	Version            string
	Dist               struct{ Tarball, Integrity, Shasum string }
}

// scan reads metadata a version at a time, since that of a much-released package runs to tens of megabytes.
// It returns the dist-tags, unless visit ends it first by returning false.
func scan(metadata io.Reader, visit func(version string, release json.RawMessage) bool) (tags map[string]string, err error) {
	decoder := json.NewDecoder(metadata)
	var skipped json.RawMessage
	next := func() string {
		token, tokenErr := decoder.Token()
		err = cmp.Or(err, tokenErr)
		return fmt.Sprint(token)
	}
	for next(); err == nil && decoder.More(); {
		switch next() {
		case "dist-tags":
			err = decoder.Decode(&tags)
		case "versions":
			for next(); err == nil && decoder.More(); {
				version := next()
				if err = decoder.Decode(&skipped); err == nil && !visit(version, skipped) {
					return nil, nil
				}
			}
			next()
		default:
			err = decoder.Decode(&skipped)
		}
	}
	return tags, err
}

// Versions returns a package's versions and dist-tags, as the registry has them now.
func (c *Client) Versions(ctx context.Context, name string) (versions []string, tags map[string]string, err error) {
	const justFetched = 10 * time.Second
	metadata, err := c.metadata(ctx, name, "", Full, justFetched)
	if err != nil {
		return nil, nil, err
	}
	defer metadata.Close()
	tags, err = scan(metadata, func(version string, _ json.RawMessage) bool {
		versions = append(versions, version)
		return true
	})
	if err != nil {
		return nil, nil, &Fault{name, fmt.Errorf("its metadata is malformed: %w", err)}
	}
	return versions, tags, nil
}

// Release returns one version of a package, with its manifest.
func (c *Client) Release(ctx context.Context, name, version string) (*Release, error) {
	return c.find(ctx, name, Full, func(v string, _ json.RawMessage) bool { return v == version })
}

// find looks in stored metadata of any age first, since a release never changes, and then asks the registry.
func (c *Client) find(ctx context.Context, name string, form Form, wanted func(string, json.RawMessage) bool) (*Release, error) {
	var release *Release
	search := func(metadata *Metadata) error {
		defer metadata.Close()
		_, err := scan(metadata, func(version string, raw json.RawMessage) bool {
			if wanted(version, raw) {
				release = &Release{}
				_ = json.Unmarshal(raw, release) // a field of the wrong type stays empty
				release.Manifest, _ = manifest.Parse(bytes.Clone(raw))
			}
			return release == nil
		})
		return err
	}
	for _, stored := range slices.Compact([]Form{form, Full}) {
		_, path, err := c.metadataPath(name, "", stored)
		if err != nil {
			return nil, err
		}
		if metadata, err := openMetadata(path); err == nil && search(metadata) == nil && release != nil {
			return release, nil
		}
	}
	metadata, err := c.metadata(ctx, name, "", form, 0)
	if err != nil {
		return nil, err
	}
	if err := search(metadata); err != nil {
		return nil, &Fault{name, fmt.Errorf("its metadata is malformed: %w", err)}
	}
	if release == nil {
		return nil, ErrNotFound
	}
	return release, nil
}
