package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

// Limits on a source tree, and on a tarball once it is unpacked.
const (
	MaxBytes = 1 << 30
	MaxFiles = 200_000
	// Names are kept in memory, and compress to almost nothing.
	maxNameBytes = 32 << 20
)

// Budget counts files against the limits.
type Budget struct{ files, bytes int64 }

// Spend counts one file, and fails once a limit is passed.
func (b *Budget) Spend(size int64) error {
	b.files++
	b.bytes += min(size, MaxBytes+1)
	switch {
	case b.files > MaxFiles:
		return errors.New("it holds more than the limit of 200,000 files")
	case b.bytes > MaxBytes:
		return errors.New("it holds more than the limit of 1 GiB")
	}
	return nil
}

// Contents is what an npm tarball holds.
type Contents struct {
	*manifest.Manifest
	Packed map[string]bool
	// ManifestHasMark says that package.json starts with a byte-order mark, which npm accepts and JSON.parse does not.
	ManifestHasMark bool
}

// Inspect lists an npm tarball and reads its manifest, without unpacking it.
func Inspect(tarball string) (*Contents, error) {
	contents := &Contents{Packed: map[string]bool{}}
	var budget Budget
	nameBytes := 0
	err := eachPacked(tarball, func(name string, header *tar.Header, content io.Reader) error {
		if err := budget.Spend(header.Size); err != nil || header.Typeflag != tar.TypeReg {
			return err
		}
		contents.Packed[name] = true
		switch nameBytes += len(name); {
		case nameBytes > maxNameBytes:
			return errors.New("its file names take more than the limit of 32 MiB")
		case !fs.ValidPath(strings.ToValidUTF8(name, "_")):
			return fmt.Errorf("its entry %.200q leads outside the package", header.Name)
		case name != manifest.FileName:
			return nil
		case header.Size > manifest.MaxBytes:
			return errors.New("its package.json is larger than the limit of 4 MiB")
		}
		raw, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		contents.ManifestHasMark = bytes.HasPrefix(raw, []byte("\uFEFF"))
		contents.Manifest, err = manifest.Parse(raw)
		return err
	})
	if err != nil {
		return nil, err
	}
	if contents.Manifest == nil {
		return nil, errors.New("it has no package.json")
	}
	return contents, contents.CheckPackable()
}

// ReadPacked returns up to limit bytes of one file in an npm tarball, or nil.
func ReadPacked(tarball, file string, limit int64) []byte {
	var data []byte
	_ = eachPacked(tarball, func(name string, _ *tar.Header, content io.Reader) error {
		if name != file {
			return nil
		}
		data, _ = io.ReadAll(io.LimitReader(content, limit))
		return fs.SkipAll
	})
	return data
}

// EachScript hands over the text of each JavaScript file in an npm tarball, but for its bundled dependencies.
func EachScript(tarball string, visit func(text string)) error {
	const longestScript = 16 << 20
	return eachPacked(tarball, func(name string, _ *tar.Header, content io.Reader) error {
		if !slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(name)) || strings.HasPrefix(name, "node_modules/") {
			return nil
		}
		text, err := io.ReadAll(io.LimitReader(content, longestScript))
		visit(string(text))
		return err
	})
}

// WriteTarball packs all of dir in npm's layout.
func WriteTarball(tarball, dir string) error {
	file, err := os.Create(tarball)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(file)
	out := NewWriter(zipped)
	return errors.Join(out.AddTree("package", dir, nil), out.Close(), zipped.Close(), file.Close())
}

// eachPacked names entries without their first directory, as npm does.
func eachPacked(tarball string, visit func(string, *tar.Header, io.Reader) error) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("it is not a gzip file: %w", err)
	}
	return Each(unzipped, func(header *tar.Header, content io.Reader) error {
		_, name, _ := strings.Cut(header.Name, "/")
		return visit(path.Clean("./"+name), header, content)
	})
}
