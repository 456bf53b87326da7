package dsh

import (
	"context"
	"encoding/json/v2"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/shared/archive"
)

// fromTarballs installs a host that was built from source. Each tarball stands in for the registry's package of that name.
func (i *installer) fromTarballs(ctx context.Context, folder io.Reader) error {
	const name = "tarballs"
	dir := filepath.Join(i.dir, name)
	if err := archive.Extract(folder, dir); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	overrides := map[string]string{}
	for _, file := range files {
		packed, err := archive.Inspect(filepath.Join(dir, file.Name()))
		if err != nil {
			return i.broken("%s is no package: %v", file.Name(), err)
		}
		if overrides[packed.Name] != "" {
			return i.broken("the folder holds %s twice, as %s and %s", packed.Name, path.Base(overrides[packed.Name]), file.Name())
		}
		if overrides[packed.Name] = "file:" + path.Join(name, file.Name()); packed.Name == PackageName {
			i.info.Version = packed.Version
		}
	}
	if i.info.Version == "" {
		return i.broken("none of the folder's tarballs is %s", PackageName)
	}
	settings, err := json.Marshal(overrides, json.Deterministic(true))
	if err != nil {
		return err
	}
	if _, err := i.addHost(ctx, overrides[PackageName], "overrides: "+string(settings)+"\n"); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
