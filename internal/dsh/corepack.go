package dsh

import (
	"compress/gzip"
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/container/pack"
	"github.com/org/dsh-testkit/internal/shared/archive"
)

const corepackVersion = "0.36.0"

// installCorepack puts Corepack beside pnpm, which must be there already. Node has shipped none since version 25.
func installCorepack(ctx context.Context, download pack.Download, toolkit string) error {
	err := download(ctx, "/corepack/-/corepack-"+corepackVersion+".tgz", func(tarball io.Reader) error {
		unzipped, err := gzip.NewReader(tarball)
		if err != nil {
			return err
		}
		return archive.Extract(unzipped, filepath.Join(toolkit, "corepack"))
	})
	if err != nil {
		return err
	}
	return os.Symlink("../../corepack/package/dist/corepack.js", filepath.Join(toolkit, "pnpm", "bin", "corepack"))
}
