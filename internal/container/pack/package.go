package pack

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/textfile"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const maxSourceFile = 32 << 20

// Package is a packed plugin, and what is known of the source that it came from.
type Package struct {
	*archive.Contents
	Tarball, Digest string
	Commit          string
	Source          wire.Source
	// Warnings are about the packing, and matter only for the plugin under test.
	Warnings []report.Finding

	dir   string // the source tree; "" when the source was a tarball already
	files map[string][]byte
}

func (p *Package) inspect() (err error) {
	if p.Contents, err = archive.Inspect(p.Tarball); err != nil {
		return report.TarballInvalid.Errorf("The tarball of %s cannot be used: %v.", p.Source.Input, err)
	}
	file, err := os.Open(p.Tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	p.Digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return err
}

// ID returns name@version.
func (p *Package) ID() string { return p.Name + "@" + p.Version }

// Read returns a file of the package, from its source where there is one, or nil.
func (p *Package) Read(file string) []byte {
	data, known := p.files[file]
	switch {
	case known || !filepath.IsLocal(file):
		return data
	case p.dir != "":
		data, _ = textfile.Read(filepath.Join(p.dir, file), maxSourceFile)
	case p.Packed[file]:
		data = archive.ReadPacked(p.Tarball, file, maxSourceFile)
	}
	p.files[file] = data
	return data
}

// InSource reports whether the author has the file, whether or not it was packed.
func (p *Package) InSource(file string) bool {
	return p.Read(file) != nil || slices.ContainsFunc(p.Source.LeftOut, func(ignored string) bool {
		return file == ignored || strings.HasPrefix(file, ignored+"/")
	})
}

// At returns the position of a line of one of the package's files.
func (p *Package) At(file string, line int) report.Position {
	return report.Position{File: path.Join(p.Source.Prefix, file), Line: line}
}

// AtKey returns the position of a key in the author's manifest.
func (p *Package) AtKey(keys ...string) report.Position {
	written, err := manifest.Parse(p.Read(manifest.FileName)) // packing may have rewritten the tarball's
	if err != nil {
		written = p.Manifest
	}
	return p.At(manifest.FileName, max(written.LineOf(keys...), 1))
}

// AtText returns the position of the first of the texts that the file holds, or of the file.
func (p *Package) AtText(file string, texts ...string) report.Position {
	data := p.Read(file)
	for _, text := range texts {
		if offset := bytes.Index(data, []byte(text)); offset >= 0 {
			before := data[:offset]
			return p.AtCode(file, 1+bytes.Count(before, []byte("\n")), offset-bytes.LastIndexByte(before, '\n'))
		}
	}
	return p.At(file, 0)
}

// AtCode is At for JavaScript: it follows a source map back to the file that the author wrote.
func (p *Package) AtCode(file string, line, column int) report.Position {
	if mapping, err := sourcemap.Parse("", p.Read(file+".map")); err == nil {
		for _, col := range []int{column - 1, column + 8} { // a line's first mapping may start after its indentation
			source, _, sourceLine, _, ok := mapping.Source(line, max(col, 0))
			if original := path.Join(path.Dir(file), source); ok && p.Read(original) != nil {
				return p.At(original, sourceLine)
			}
		}
	}
	return p.At(file, line)
}
