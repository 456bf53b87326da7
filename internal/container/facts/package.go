package facts

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Package is a packed plugin, and what is known of the source that it came from.
type Package struct {
	// Manifest is the tarball's. It is empty when packing failed.
	manifest.Manifest
	Source          wire.Source
	Tarball, Digest string
	Commit          string
	Packed          map[string]bool
	// ManifestHasMark says that package.json starts with a byte-order mark, which npm accepts and JSON.parse does not.
	ManifestHasMark bool
	Packing         Packing
	// Read returns a file of the package, from its source where there is one, or nil. Evidence holds no copy of the source.
	Read func(file string) []byte `json:"-"`
}

// ID returns name@version.
func (p *Package) ID() string { return p.Name + "@" + p.Version }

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

// AtKey returns the position of a key in the author's manifest, which packing may have rewritten in the tarball.
func (p *Package) AtKey(keys ...string) report.Position {
	line := 1
	if written, err := manifest.Parse(p.Read(manifest.FileName)); err == nil {
		line = max(written.LineOf(keys...), 1)
	}
	return p.At(manifest.FileName, line)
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
