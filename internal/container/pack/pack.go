// Package pack turns a source into the tarball that its author's release would upload. It records, and leaves judging to package judge.
package pack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Download hands the tarball at a path of the registry to consume.
type Download func(ctx context.Context, path string, consume func(io.Reader) error) error

// Packer packs sources inside one directory of its own.
type Packer struct {
	Dir    string
	Env    []string
	Runner process.Runner
	// Registry is the gateway's address, without a final slash.
	Registry string
	// PnpmVersion is the version of the pnpm on the PATH.
	PnpmVersion string
	// Upload opens a source that the controller holds. It may be called twice for one name.
	Upload   func(name string) (io.ReadCloser, error)
	Download Download
	// Required lists the files that the host needs of a plugin, besides its entry.
	Required func(m *manifest.Manifest, read func(file string) []byte) []string
	// Obtainable lists the layers that the image lacks and could be given. Packing stops for one that it needs.
	Obtainable []wire.Layer
}

// Request names one package to make.
type Request struct {
	Source wire.Source
	// Step prefixes the names of its logs, and is unique in a run.
	Step string
	// Build is a script to run in place of prepublishOnly and build, or scenario.NoBuild. It must exist, unless BuildIfPresent is set.
	Build          string
	BuildIfPresent bool
}

// job is one request in progress.
type job struct {
	*Packer
	Request
	pkg *facts.Package
	// area is the job's own directory. root is the top of the source tree in it, and dir the package's place; dir is "" without a tree.
	area, root, dir string
	env             []string
	steps           map[string]int

	project          *project
	manager          manager
	restored, hasGit bool
}

// failure is a step's failure on its way to the facts.
type failure struct{ facts.PackFailure }

func (f *failure) Error() string { return fmt.Sprintf("the step %s failed", f.Step) }

func fail(step facts.PackStep, output string) *failure {
	const most = 32 << 10
	return &failure{facts.PackFailure{Step: step, Output: strings.ToValidUTF8(output[max(len(output)-most, 0):], "")}}
}

// Pack always returns a package, whose Packing says how far it got. An error is the Runner's, a transfer's or the disk's.
func (p *Packer) Pack(ctx context.Context, request Request) (*facts.Package, error) {
	area := filepath.Join(p.Dir, request.Step)
	j := &job{Packer: p, Request: request, area: area, root: filepath.Join(area, "source"), env: slices.Clone(p.Env), steps: map[string]int{}}
	pack := j.packFetched
	if kind := request.Source.Kind; kind == wire.Directory || kind == wire.Git {
		j.dir, pack = filepath.Join(j.root, request.Source.Subdir), j.packTree
	}
	j.pkg = newPackage(request.Source, j.dir)
	if err := os.MkdirAll(area, 0o755); err != nil {
		return j.pkg, err
	}
	made, err := pack(ctx)
	return j.pkg, record(j.pkg, made, err)
}

// PackPlain packs a directory of our own whole, without npm.
func (p *Packer) PackPlain(dir string) (*facts.Package, error) {
	pkg, file := newPackage(wire.Source{}, dir), filepath.Join(p.Dir, filepath.Base(dir)+".tgz")
	if err := archive.WriteTarball(file, dir); err != nil {
		return pkg, err
	}
	made, err := inspect(file)
	return pkg, record(pkg, made, err)
}

// stepName numbers a step from its second run on, so that each run keeps its logs.
func (j *job) stepName(step string) string {
	if j.steps[step]++; j.steps[step] > 1 {
		step = fmt.Sprintf("%s-%d", step, j.steps[step])
	}
	return j.Step + "-" + step
}

func (j *job) run(ctx context.Context, step, dir string, argv ...string) (process.Outcome, error) {
	return j.Runner.Run(ctx, process.Command{Step: j.stepName(step), Argv: argv, Dir: dir, Env: j.env})
}

// must runs a command of the project's, and returns a *failure unless it succeeds.
func (j *job) must(ctx context.Context, step facts.PackStep, log, dir string, argv ...string) error {
	outcome, err := j.run(ctx, log, dir, argv...)
	if err != nil || outcome.OK() && !j.wantedGit() {
		return err
	}
	failed := fail(step, outcome.Stderr+"\n"+outcome.Stdout)
	failed.Command = strings.Join(argv, " ")
	if err := j.findLack(ctx, failed, outcome.Text()); err != nil {
		return err
	}
	return failed
}

// recoverable returns the failure in err, unless there is none or the attempt has to start again anyway.
func (j *job) recoverable(err error) *failure {
	if failed, ok := errors.AsType[*failure](err); ok && j.pkg.Packing.Needs == "" {
		return failed
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
