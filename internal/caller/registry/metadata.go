package registry

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
)

// As long as npm's own cache trusts the public registry's answers.
const metadataLife = 5 * time.Minute

// Form is a media type of package metadata.
type Form string

// The abbreviated form is enough to install; the full one also has release dates and whole manifests.
const (
	Abbreviated Form = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8"
	Full        Form = "application/json"
)

// Metadata returns what the registry says about a package, or about one version of it. The caller closes it.
func (c *Client) Metadata(ctx context.Context, name, version string, form Form) (*Metadata, error) {
	return c.metadata(ctx, name, version, form, metadataLife)
}

// locate returns the address of metadata, and the file that keeps it.
func (c *Client) locate(base *url.URL, name, version string, form Form) (address, path string) {
	address = strings.TrimSuffix(base.String()+strings.Replace(name, "/", "%2f", 1)+"/"+version, "/")
	return address, c.Cache.Path(cache.Packages, cache.Key("packument", address, form))
}

func (c *Client) metadata(ctx context.Context, name, version string, form Form, life time.Duration) (*Metadata, error) {
	base, err := c.base(name)
	if err != nil {
		return nil, err
	}
	address, path := c.locate(base, name, version, form)
	unlock, err := c.lock(ctx, path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	header := http.Header{"Accept": {string(form)}}
	old, err := openMetadata(path)
	if err == nil {
		if time.Since(old.Fetched) < life {
			return old, nil
		}
		defer old.Close()
		if old.ETag != "" {
			header.Set("If-None-Match", old.ETag)
		}
	}
	err = c.get(ctx, download{what: name, address: address, registry: base, header: header, consume: func(response *http.Response) error {
		fresh, content := stamp{time.Now(), response.Header.Get("ETag"), response.Header.Get("Content-Type")}, io.Reader(response.Body)
		if response.StatusCode == http.StatusNotModified && header.Get("If-None-Match") != "" {
			fresh.ETag, fresh.Type, content = old.ETag, old.Type, old
		}
		c.stored.Store(true)
		return cache.WriteSealed(path, func(w io.Writer) error { return writeMetadata(w, fresh, content) })
	}})
	if err != nil {
		return nil, err
	}
	return openMetadata(path)
}
