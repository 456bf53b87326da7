package pack

import (
	"crypto/sha256"
	"fmt"
	"io"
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

// inspect records what a tarball holds, or why it cannot be used.
func inspect(pkg *facts.Package, tarball string) error {
	contents, err := archive.Inspect(tarball)
	if err != nil {
		pkg.Packing.Stop = &facts.PackFailure{Step: facts.InspectTarball, Output: err.Error()}
		return nil
	}
	pkg.Tarball, pkg.Manifest, pkg.Packed, pkg.ManifestHasMark = tarball, *contents.Manifest, contents.Packed, contents.ManifestHasMark
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	pkg.Digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return err
}
