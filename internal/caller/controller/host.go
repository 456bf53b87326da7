package controller

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/pypi"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// hostRegistries names where a host and its dependencies come from, since two mirrors may hold different closures.
func (c *Controller) hostRegistries() []string {
	return []string{c.settings.RegistryIdentity(dsh.PackageName), c.settings.RegistryIdentity("")}
}

func (b *base) hostEntry(name HostName) (cache.Entry[prepared], error) {
	identity, err := hostIdentity(name)
	if err != nil {
		return cache.Entry[prepared]{}, Invalid(err)
	}
	label, resolution := fmt.Sprint("DSH ", name), "release"
	if name.Form() == wire.HostRelease {
		if b.HostResolution == AsOfToday {
			resolution = time.Now().UTC().Format(time.DateOnly)
		}
		label += ", resolved as of " + resolution
	}
	return b.tarEntry(label, "host", name.Form(), identity, resolution, dsh.PnpmVersion, b.hostRegistries())
}

// hostIdentity is a published host's name, or the digests of a build's files.
func hostIdentity(name HostName) (string, error) {
	if !name.IsPath() {
		return string(name), nil
	}
	files, err := name.files()
	identity := string(name.Form())
	for _, file := range files {
		digest, digestErr := runner.FileDigest(file)
		identity, err = identity+" "+digest, errors.Join(err, digestErr)
	}
	return identity, err
}

// files lists what a build consists of.
func (n HostName) files() ([]string, error) {
	if n.Form() == wire.HostWheel {
		return []string{string(n)}, nil
	}
	entries, err := os.ReadDir(string(n))
	var files []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".tgz" {
			files = append(files, filepath.Join(string(n), entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s holds no .tgz file; pack the host's packages into it", n)
	}
	return files, err
}

func (b *base) host(name HostName) (prepared, error) {
	entry, err := b.hostEntry(name)
	if err != nil {
		return prepared{}, err
	}
	spec := &wire.HostSpec{Name: string(name), Form: name.Form(), AsOfRelease: b.HostResolution == AsOfRelease}
	return b.makeTar(entry, "DSH "+spec.Name, "installing the host", wire.Session{
		Job: wire.Job{InstallHost: spec}, Upload: func(_ string, to io.Writer) error { return b.sendHost(name, to) },
	})
}

// sendHost writes a wheel, or a tar of a folder's tarballs.
func (b *base) sendHost(name HostName, to io.Writer) error {
	if version, isPypi := name.pypiVersion(); isPypi {
		return b.sendPublishedWheel(version, to)
	}
	if name.Form() == wire.HostWheel {
		return sendFile(string(name), to)
	}
	files, err := name.files()
	tar := archive.NewWriter(to)
	for _, file := range files {
		err = errors.Join(err, tar.AddFile(filepath.Base(file), file, false))
	}
	return errors.Join(err, tar.Close())
}

func (b *base) sendPublishedWheel(version string, to io.Writer) error {
	pip, err := b.pip()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "dsh-testkit-wheel-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	wheel, err := pip.Download(b.ctx, dsh.WheelProject, version, dir)
	if err != nil {
		return err
	}
	return sendFile(wheel, to)
}

func sendFile(path string, to io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

func (b *base) pip() (pypi.Client, error) {
	platform, err := b.platform()
	return pypi.Client{Environ: b.Environ, Arch: platform.Arch}, err
}

// wheels lists the hosts that pip can get for the engine, the newest first.
func (b *base) wheels() ([]HostName, error) {
	pip, err := b.pip()
	if err != nil {
		return nil, err
	}
	versions, err := pip.Versions(b.ctx, dsh.WheelProject)
	var names []HostName
	for _, version := range versions {
		if name := HostName(pypiPrefix + version); name.Version() != nil {
			names = append(names, name)
		}
	}
	if err == nil && len(names) == 0 {
		err = report.RegistryUnavailable.Errorf("pip's index has no release of %s.", dsh.WheelProject)
	}
	return names, err
}

// exactHost turns `latest` into a version, and checks that any other host exists.
func (b *base) exactHost(wanted HostName) (HostName, error) {
	if wanted == latest {
		_, tags, err := b.versions(dsh.PackageName)
		if err == nil && HostName(tags[latest]).Version() == nil {
			err = report.RegistryUnavailable.Errorf("The registry has no latest tag for %s.", dsh.PackageName)
		}
		return HostName(tags[latest]), err
	}
	entry, err := b.hostEntry(wanted)
	if err != nil || wanted.IsPath() {
		return wanted, err
	}
	if _, isCached := entry.Peek(b.cache); isCached { // a warm run needs no network
		return wanted, nil
	}
	if wanted.Form() == wire.HostRelease {
		return wanted, b.checkPublished(dsh.PackageName, string(wanted))
	}
	wheels, err := b.wheels()
	switch {
	case err != nil, slices.Contains(wheels, wanted):
		return wanted, err
	case wanted == pypiPrefix+latest:
		return wheels[0], nil
	}
	var known []string
	for _, name := range wheels {
		known = append(known, string(name))
	}
	return wanted, Invalid(fmt.Errorf("pip's index has no host %q; %s", wanted, suggest.OneOf(string(wanted), known)))
}
