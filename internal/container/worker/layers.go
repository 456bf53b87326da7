package worker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	// In the image these are links into /usr, which a real directory in a layer would hide.
	mergedIntoUsr = regexp.MustCompile(`^(bin|sbin|lib|lib64)(/|$)`)
	notNeeded     = regexp.MustCompile(`^usr/share/(doc|man|info|locale|icons)/|^(\.|var|run|tmp)(/|$)|` +
		`^usr/lib/[^/]+/(dri/|libLLVM|libz3|libgallium|libVkLayer)`) // GPU drivers, a third of Chromium's layer
)

// prepareLayer downloads Debian packages and streams out their files. Nothing is installed, so it needs no privilege.
func (e *environment) prepareLayer(ctx context.Context, layer wire.Layer) error {
	apt := e.dir("apt")
	if err := errors.Join(os.MkdirAll(apt+"/lists/partial", 0o755), os.MkdirAll(apt+"/cache/archives/partial", 0o755)); err != nil {
		return err
	}
	recipe := wire.Recipes[layer]
	for _, args := range [][]string{
		{"update", "--error-on=any"},
		append([]string{"install", "--yes", "--download-only", "--no-install-recommends"}, recipe.Packages...),
	} {
		argv := append([]string{"apt-get", "-qq", "-o", "Dir::State::lists=" + apt + "/lists", "-o", "Dir::Cache=" + apt + "/cache", "-o", "Debug::NoLocking=1"}, args...)
		outcome, err := e.runner.Run(ctx, process.Command{Step: "apt-" + args[0], Argv: argv, Dir: apt, Env: e.toolEnv()})
		if err != nil || !outcome.OK() {
			return report.EngineUnavailable.Errorf("The image layer %q could not be fetched with apt.", layer).
				WithFix("Use a Debian base image, and let this machine reach its package mirror. apt printed:\n%s", words.Excerpt(fmt.Sprintln(outcome.Stderr, err)))
		}
	}
	debs, _ := filepath.Glob(apt + "/cache/archives/*.deb")
	return e.sendLayer(func(out *archive.Writer) error {
		written := map[string]bool{} // packages share directories, and a layer may name each path only once
		for _, deb := range debs {
			if err := e.copyDeb(ctx, deb, out, written); err != nil {
				return fmt.Errorf("unpack %s: %w", filepath.Base(deb), err)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(recipe.Links)) {
			if err := out.AddLink(name, recipe.Links[name]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *environment) copyDeb(ctx context.Context, deb string, out *archive.Writer, written map[string]bool) error {
	files, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer files.Close()
	unpacking, err := process.Start(process.Spec{
		Argv: []string{"sh", "-c", `exec dpkg-deb --fsys-tarfile "$0" >&3`, deb}, Env: e.toolEnv(),
		Stdout: io.Discard, Stderr: io.Discard, Files: []*os.File{theirs},
	})
	if err != nil {
		return err
	}
	err = archive.Each(files, func(header *tar.Header, content io.Reader) error {
		if header.Name = inImage(header.Name); notNeeded.MatchString(header.Name) || written[header.Name] {
			return nil
		}
		written[header.Name] = true
		if header.Typeflag == tar.TypeLink {
			header.Linkname = inImage(header.Linkname)
		}
		header.Mode &= 0o777 // no set-user-id
		header.Format = tar.FormatUnknown
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(out, content)
		return err
	})
	_, _ = io.Copy(io.Discard, files) // the padding after the last entry
	if status, _ := unpacking.Wait(ctx); err == nil && !status.OK() {
		err = fmt.Errorf("dpkg-deb ended with %+v", status)
	}
	return err
}

func inImage(name string) string { return mergedIntoUsr.ReplaceAllString(path.Clean(name), "usr/$1$2") }
