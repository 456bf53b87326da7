package source

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Upload writes what the worker gets of a source on this machine.
type Upload func(io.Writer) error

// Preflight lists a directory now and keeps the list, so that a source past the limits is refused before anything starts.
func (s *Source) Preflight() (err error) {
	s.Source, s.upload, err = s.Open("")
	return err
}

// Open returns what the worker is told about the source, and its upload if it has one. skip is a directory to leave out.
func (s *Source) Open(skip string) (wire.Source, Upload, error) {
	switch {
	case s.upload != nil || s.Path == "":
		return s.Source, s.upload, nil
	case s.Kind == wire.Git:
		return s.Source, s.archiveCommit, nil
	case s.Kind == wire.Tarball:
		return s.Source, s.copyFile, nil
	}
	snapshot, err := listSnapshot(s.Path, s.Manifest, skip)
	if err != nil {
		return s.Source, nil, fmt.Errorf("%s cannot be tested: %w", s.Input, err)
	}
	described := s.Source
	described.Subdir, described.LeftOut = Relative(snapshot.top, s.Path), snapshot.leftOut
	described.Ignored = snapshot.ignored
	described.Partial, described.OutdatedBuild = snapshot.partial, snapshot.outdated()
	described.Prefix = Relative(cmp.Or(RepositoryRoot(s.Path), s.Path), s.Path)
	return described, snapshot.write, nil
}

// ContentDigest hashes an upload's names, modes and bytes, and not its times.
func ContentDigest(source wire.Source, upload Upload) (string, error) {
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, source.Kind, source.URL, source.Ref, source.Subdir, source.OutdatedBuild)
	var err error
	switch {
	case upload == nil:
	case source.Kind == wire.Tarball:
		err = upload(digest)
	default:
		reader, writer := io.Pipe()
		defer reader.Close()
		go func() { writer.CloseWithError(upload(writer)) }()
		err = archive.Each(reader, func(header *tar.Header, content io.Reader) error {
			_, _ = fmt.Fprintf(digest, "%q %q %o %d\n", header.Name, header.Linkname, header.Mode, header.Size)
			_, err := io.Copy(digest, content)
			return err
		})
		if err == nil { // an upload that fails still ends its tar
			_, err = io.Copy(io.Discard, reader)
		}
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func (s *Source) inspectTarball() error {
	contents, err := archive.Inspect(s.Path)
	if err != nil {
		return fmt.Errorf("%s is not a usable npm tarball: %w", s.Input, err)
	}
	s.Manifest = contents.Manifest
	return nil
}

func (s *Source) copyFile(to io.Writer) error {
	file, err := os.Open(s.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}

// parseLocalGit pins a repository on this machine, which the container cannot fetch from.
func (s *Source) parseLocalGit(repository string, options Options) (err error) {
	if s.Path, err = resolvePath(repository, options); err != nil {
		return err
	}
	commit, err := gitIn(s.Path, "rev-parse", "--verify", "--quiet", cmp.Or(s.Ref, "HEAD")+"^{commit}").Output()
	if err != nil {
		return fmt.Errorf("%s has no commit %q, or git is not installed", repository, cmp.Or(s.Ref, "HEAD"))
	}
	s.Ref, s.URL = strings.TrimSpace(string(commit)), ""
	text, err := gitIn(s.Path, "cat-file", "blob", s.Ref+":"+path.Join(s.Subdir, manifest.FileName)).Output()
	if err != nil {
		return fmt.Errorf("%s has no package.json at that commit", s.Input)
	}
	s.Manifest, _ = manifest.Parse(text) // the worker reports a broken one, as it does for a remote source
	return nil
}

func (s *Source) archiveCommit(to io.Writer) error {
	command := gitIn(s.Path, "archive", "--format=tar", s.Ref)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	tree, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return err
	}
	out := archive.NewWriter(to)
	var budget archive.Budget
	err = archive.Each(tree, func(header *tar.Header, content io.Reader) error {
		if err := budget.Spend(header.Size); err != nil {
			return fmt.Errorf("%s cannot be tested: %w", s.Input, err)
		}
		switch name := path.Base(header.Name); {
		case header.Typeflag == tar.TypeXGlobalHeader || slices.ContainsFunc(strings.Split(header.Name, "/"), isNeverSent),
			header.Typeflag == tar.TypeSymlink && !leadsInside(header.Name, header.Linkname):
			return nil
		case scrubbers[name] != nil && header.Typeflag == tar.TypeReg:
			text, err := io.ReadAll(io.LimitReader(content, maxSettingsBytes))
			return errors.Join(err, out.AddBytes(header.Name, scrubbers[name](text)))
		}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		_, err := io.Copy(out, content)
		return err
	})
	if err != nil {
		_ = command.Process.Kill()
	}
	_, _ = io.Copy(io.Discard, tree)
	if waitErr := command.Wait(); err == nil && waitErr != nil {
		err = fmt.Errorf("git archive: %s", strings.TrimSpace(stderr.String()))
	}
	if err == nil && s.Manifest != nil && mayRunScripts(s.Manifest) {
		err = addGitDir(out, shallowClone(s.Path, s.Ref))
	}
	return errors.Join(err, out.Close())
}
