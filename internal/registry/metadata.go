package registry

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/cache"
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

// Metadata is a stored answer of the registry: a line about it, then the JSON.
type Metadata struct {
	io.Reader
	io.Closer
	stamp
}

type stamp struct {
	Fetched time.Time
	ETag    string
	// Type is the media type that the registry gave.
	Type string
}

func openMetadata(path string) (*Metadata, error) {
	file, err := cache.OpenSealed(path)
	if err != nil {
		return nil, err
	}
	content := bufio.NewReader(file)
	m := &Metadata{Reader: content, Closer: file}
	line, err := content.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &m.stamp)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return m, nil
}

// Metadata returns what the registry says about a package, or about one version of it. The caller closes it.
func (c *Client) Metadata(ctx context.Context, name, version string, form Form) (*Metadata, error) {
	return c.metadata(ctx, name, version, form, metadataLife)
}

func (c *Client) metadataPath(name, version string, form Form) (address, path string, err error) {
	base, err := c.base(name)
	address = strings.TrimSuffix(base+strings.Replace(name, "/", "%2f", 1)+"/"+version, "/")
	return address, c.Cache.Path(cache.Packages, cache.Key("metadata", address, form)), err
}

func (c *Client) metadata(ctx context.Context, name, version string, form Form, life time.Duration) (*Metadata, error) {
	address, path, err := c.metadataPath(name, version, form)
	if err != nil {
		return nil, err
	}
	defer c.lock(path)()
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
	err = c.get(ctx, name, address, header, func(response *http.Response) error {
		fresh, content := stamp{time.Now(), response.Header.Get("ETag"), response.Header.Get("Content-Type")}, io.Reader(response.Body)
		if response.StatusCode == http.StatusNotModified && header.Get("If-None-Match") != "" {
			fresh.ETag, fresh.Type, content = old.ETag, old.Type, old
		}
		c.stored.Store(true)
		return cache.WriteSealed(path, func(w io.Writer) error { return writeMetadata(w, fresh, content) })
	})
	if err != nil {
		return nil, err
	}
	return openMetadata(path)
}

// writeMetadata refuses what is no JSON object, such as a proxy's error page or half an answer.
func writeMetadata(w io.Writer, s stamp, content io.Reader) error {
	if err := json.NewEncoder(w).Encode(s); err != nil {
		return err
	}
	var ends endsWriter
	if _, err := io.Copy(io.MultiWriter(w, &ends), content); err != nil {
		return err
	}
	if ends.first != '{' || ends.last != '}' {
		return transient{error: errors.New("the answer is not JSON")}
	}
	return nil
}

// endsWriter keeps the first and the last byte that is not white space.
type endsWriter struct{ first, last byte }

func (e *endsWriter) Write(p []byte) (int, error) {
	if text := bytes.TrimSpace(p); len(text) > 0 {
		e.first, e.last = cmp.Or(e.first, text[0]), text[len(text)-1]
	}
	return len(p), nil
}
