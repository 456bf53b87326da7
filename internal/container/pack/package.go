package pack

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/textfile"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const maxSourceFile = 32 << 20

// newPackage starts the record of a package. dir is its source tree, or "" when the source is a tarball already.
func newPackage(source wire.Source, dir string) *facts.Package {
	pkg, files := &facts.Package{Source: source}, map[string][]byte{}
	pkg.Read = func(file string) []byte {
		data, known := files[file]
		switch {
		case known || !filepath.IsLocal(file):
			return data
		case dir != "":
			data, _ = textfile.Read(filepath.Join(dir, file), maxSourceFile)
		case pkg.Packed[file]:
			data = archive.ReadPacked(pkg.Tarball, file, maxSourceFile)
		}
		files[file] = data
		return data
	}
	return pkg
}

// tarball is a packed package, and what it holds.
type tarball struct {
	*archive.Contents
	file string
}

func inspect(file string) (*tarball, error) {
	contents, err := archive.Inspect(file)
	if err != nil {
		return nil, fail(facts.InspectTarball, err.Error())
	}
	return &tarball{contents, file}, nil
}

// inspectOnly inspects the one tarball that a command has left in a directory.
func inspectOnly(dir string) (*tarball, error) {
	names, _ := fs.Glob(os.DirFS(dir), "*.tgz")
	if len(names) != 1 {
		return nil, fail(facts.InspectTarball, fmt.Sprintf("packing made %d tarballs instead of one", len(names)))
	}
	return inspect(filepath.Join(dir, names[0]))
}

// record puts the result of packing into the facts, and returns an error that is no step's failure.
func record(pkg *facts.Package, made *tarball, err error) error {
	if failed, ok := errors.AsType[*failure](err); ok {
		pkg.Packing.Stop = &failed.PackFailure
		return nil
	} else if err != nil {
		return err
	}
	pkg.Tarball, pkg.Manifest, pkg.Packed, pkg.ManifestHasMark = made.file, *made.Manifest, made.Packed, made.ManifestHasMark
	file, err := os.Open(made.file)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	pkg.Digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return err
}
