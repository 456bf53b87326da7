package pack

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// fetch leaves either a tarball in j.out or a source tree in j.root.
func (j *job) fetch(ctx context.Context) error {
	source := j.Source
	isTree := source.Kind == wire.Directory || source.Kind == wire.Git
	switch {
	case source.Upload != "":
		upload, err := j.Upload(source.Upload)
		if err != nil {
			return err
		}
		defer upload.Close()
		if isTree {
			j.pkg.Commit = source.Ref
			return archive.Extract(upload, j.root)
		}
		return j.saveTarball(upload)
	case source.Kind == wire.Git:
		return j.clone(ctx)
	case source.Kind == wire.Npm:
		return j.Download(ctx, source.URL, j.saveTarball)
	}
	return j.fetchStep(ctx, "fetch", j.area, npm, "pack", "--loglevel=error", "--pack-destination", j.out, source.URL)
}

func (j *job) saveTarball(content io.Reader) error {
	file, err := os.Create(filepath.Join(j.out, "package.tgz"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (j *job) clone(ctx context.Context) error {
	if err := j.fetchStep(ctx, "git-init", j.area, "git", "init", "--quiet", j.root); err != nil {
		return err
	}
	ref, revision := cmp.Or(j.Source.Ref, "HEAD"), "FETCH_HEAD"
	shallow, err := j.run(ctx, "git-fetch", j.root, "git", "fetch", "--depth=1", "--", j.Source.URL, ref)
	if err != nil {
		return err
	}
	if !shallow.OK() { // not every server hands out a single commit
		revision = ref
		if err := j.fetchStep(ctx, "git-fetch-all", j.root, "git", "fetch", "--tags", "--", j.Source.URL, "+refs/heads/*:refs/remotes/origin/*"); err != nil {
			return err
		}
	}
	if err := j.fetchStep(ctx, "git-checkout", j.root, "git", "checkout", "--quiet", "--detach", revision); err != nil {
		return err
	}
	head, err := os.ReadFile(filepath.Join(j.root, ".git", "HEAD"))
	j.pkg.Commit = strings.TrimSpace(string(head))
	return err
}

func (j *job) fetchStep(ctx context.Context, step, dir string, argv ...string) error {
	outcome, err := j.run(ctx, step, dir, argv...)
	if err != nil || outcome.OK() {
		return err
	}
	return j.stop(facts.PackFailure{Step: facts.FetchSource, Output: outcome.Stderr})
}
