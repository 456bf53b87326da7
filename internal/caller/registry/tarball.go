package registry

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"path"
	"strings"
	"unicode"

	"github.com/org/dsh-testkit/internal/caller/cache"
)

// TarballPath returns the path under which the gateway serves the tarball at an address.
// It is the usual one wherever the address is, so that lockfiles need not record it.
func TarballPath(name, address string) string {
	file := path.Base(address)
	if !strings.HasPrefix(file, path.Base(name)+"-") || !strings.HasSuffix(file, ".tgz") || strings.ContainsFunc(file, needsEscaping) {
		file = fmt.Sprintf("%.12x.tgz", sha256.Sum256([]byte(address)))
	}
	return "/" + name + "/-/" + file
}

func needsEscaping(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.+-", r)
}

// Tarball returns a package's tarball by its file name, verified against the registry's metadata. The caller closes it.
func (c *Client) Tarball(ctx context.Context, name, file string) (*cache.Sealed, error) {
	base, err := c.base(name)
	if err != nil {
		return nil, err
	}
	stored := c.Cache.Path(cache.Packages, cache.Key("tarball", base.String(), name, file))
	unlock, err := c.lock(ctx, stored)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if tarball, err := cache.OpenSealed(stored); err == nil {
		return tarball, nil
	}
	usualVersion := strings.TrimPrefix(strings.TrimSuffix(file, ".tgz"), path.Base(name)+"-")
	release, err := c.find(ctx, name, Abbreviated, usualVersion, func(r *Release) bool { return path.Base(TarballPath(name, r.Dist.Tarball)) == file })
	if err != nil {
		return nil, err
	}
	err = c.get(ctx, download{
		what: name + "@" + release.Version, address: release.Dist.Tarball, registry: base, header: http.Header{"Accept-Encoding": {"identity"}},
		consume: func(response *http.Response) error {
			c.stored.Store(true)
			return cache.WriteSealed(stored, func(w io.Writer) error { return release.copyVerified(w, response.Body) })
		},
	})
	if err != nil {
		return nil, err
	}
	return cache.OpenSealed(stored)
}

func (r *Release) copyVerified(to io.Writer, from io.Reader) error {
	digest, want := r.checksum()
	if digest == nil {
		return &Fault{Cause: errors.New("its metadata has no checksum")}
	}
	if _, err := io.Copy(io.MultiWriter(to, digest), from); err != nil {
		return err
	}
	if !bytes.Equal(digest.Sum(nil), want) {
		return transient{errors.New("it served wrong bytes, which do not match the checksum")}
	}
	return nil
}

// checksum picks the strongest that the metadata has. Packages from before 2017 have only SHA-1.
func (r *Release) checksum() (hash.Hash, []byte) {
	for _, algorithm := range []struct {
		prefix string
		create func() hash.Hash
	}{{"sha512-", sha512.New}, {"sha256-", sha256.New}, {"sha1-", sha1.New}} {
		for entry := range strings.FieldsSeq(r.Dist.Integrity) {
			if encoded, ok := strings.CutPrefix(entry, algorithm.prefix); ok {
				want, _ := base64.StdEncoding.DecodeString(encoded)
				return algorithm.create(), want
			}
		}
	}
	if want, err := hex.DecodeString(r.Dist.Shasum); err == nil && len(want) > 0 {
		return sha1.New(), want
	}
	return nil, nil
}
