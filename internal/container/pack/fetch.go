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

// packFetched gets a source that is a tarball already.
func (j *job) packFetched(ctx context.Context) (*tarball, error) {
	save := func(content io.Reader) error {
		file, err := os.Create(filepath.Join(j.area, "package.tgz"))
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	var err error
	switch {
	case j.Source.Upload != "":
		err = j.receive(save)
	case j.Source.Kind == wire.Npm:
		err = j.Download(ctx, j.Source.URL, save)
	default:
		err = j.fetchStep(ctx, "fetch", j.area, npm, "pack", "--loglevel=error", j.Source.URL)
	}
	if err != nil {
		return nil, err
	}
	return inspectOnly(j.area)
}

// fetchTree makes a fresh copy of the source in j.root.
func (j *job) fetchTree(ctx context.Context) error {
	j.restored = false
	if err := os.RemoveAll(j.root); err != nil {
		return err
	}
	if j.Source.Upload == "" {
		return j.clone(ctx)
	}
	j.pkg.Commit = j.Source.Ref
	return j.receive(func(tar io.Reader) error { return archive.Extract(tar, j.root) })
}

func (j *job) receive(consume func(io.Reader) error) error {
	upload, err := j.Upload(j.Source.Upload)
	if err != nil {
		return err
	}
	defer upload.Close()
	return consume(upload)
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
	return fail(facts.FetchSource, outcome.Stderr)
}
