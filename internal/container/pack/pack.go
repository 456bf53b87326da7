// Package pack turns a source into the tarball that users would install. It runs in the worker.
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
	Upload      func(name string) (io.ReadCloser, error)
	Download    Download
}

// Request names one package to make.
type Request struct {
	Source wire.Source
	// Step prefixes the names of its logs, and is unique in a run.
	Step string
	// Build is a script to run first. It must exist, unless BuildIfPresent is set.
	Build          string
	BuildIfPresent bool
}

// job is one request in progress.
type job struct {
	*Packer
	Request
	pkg       *facts.Package
	dir       string
	area, out string
	root      string // the top of the source tree, which is the package's workspace when it has one
	env       []string
}

// errStopped unwinds a job whose facts say why it stopped.
var errStopped = errors.New("packing stopped")

func (j *job) stop(failure facts.PackFailure) error {
	j.pkg.Packing.Stop = &failure
	return errStopped
}

// Pack always returns a package, whose Packing says how far it got. An error is never the plugin's fault alone.
func (p *Packer) Pack(ctx context.Context, request Request) (*facts.Package, error) {
	area := filepath.Join(p.Dir, request.Step)
	j := &job{Packer: p, Request: request, area: area, out: filepath.Join(area, "out"), root: filepath.Join(area, "source"), env: slices.Clone(p.Env)}
	if kind := request.Source.Kind; kind == wire.Directory || kind == wire.Git {
		j.dir = filepath.Join(j.root, request.Source.Subdir)
	}
	j.pkg = newPackage(request.Source, j.dir)
	if err := j.pack(ctx); !errors.Is(err, errStopped) {
		return j.pkg, err
	}
	return j.pkg, nil
}

func (j *job) pack(ctx context.Context) error {
	if err := os.MkdirAll(j.out, 0o755); err != nil {
		return err
	}
	if err := j.fetch(ctx); err != nil {
		return err
	}
	if j.dir != "" {
		if err := j.packTree(ctx); err != nil {
			return err
		}
	}
	tarballs, _ := filepath.Glob(filepath.Join(j.out, "*.tgz"))
	if len(tarballs) != 1 {
		return j.stop(facts.PackFailure{Step: facts.InspectTarball, Output: fmt.Sprintf("packing made %d tarballs instead of one", len(tarballs))})
	}
	return inspect(j.pkg, tarballs[0])
}

// PackPlain packs a directory of our own whole, without npm.
func (p *Packer) PackPlain(dir string) (*facts.Package, error) {
	pkg, tarball := newPackage(wire.Source{}, dir), filepath.Join(p.Dir, filepath.Base(dir)+".tgz")
	if err := archive.WriteTarball(tarball, dir); err != nil {
		return pkg, err
	}
	return pkg, inspect(pkg, tarball)
}

func (j *job) packTree(ctx context.Context) error {
	m, err := manifest.Read(filepath.Join(j.dir, manifest.FileName))
	if err == nil {
		err = m.CheckPackable()
	}
	if err != nil {
		failure := facts.PackFailure{Step: facts.ReadManifest, Output: err.Error()}
		if fault, ok := errors.AsType[*manifest.Error](err); ok {
			failure.Line = fault.Line
		}
		return j.stop(failure)
	}
	if m.Scripts[j.Build] == "" && j.BuildIfPresent {
		j.Build = ""
	}
	if m.Scripts[j.Build] == "" && j.Build != "" {
		return j.stop(facts.PackFailure{Step: facts.FindScript, Scripts: []string{j.Build}})
	}
	j.warnAboutBuilds(m)
	pm := j.chooseManager()
	runsScripts := j.Build != "" || len(packScriptsOf(m)) > 0
	packsItself := pm.name != npm && needsOwnPack(m)
	if runsScripts || packsItself {
		if err := j.restore(ctx, pm, m); err != nil {
			return err
		}
	}
	if j.Build != "" {
		if err := j.runScript(ctx, "build", m, j.Build, pm.name, "run", j.Build); err != nil {
			return err
		}
	}
	if !runsScripts {
		j.env = append(j.env, process.NoFetchProxy)
	}
	return j.runScript(ctx, "pack", m, "", j.packCommand(pm, packsItself, m)...)
}

func (j *job) packCommand(pm manager, packsItself bool, m *manifest.Manifest) []string {
	switch {
	case packsItself && pm.name == pnpm:
		return []string{pnpm, "pack", "--pack-destination", j.out}
	case packsItself && pm.berry():
		return []string{yarn, "pack", "--out", filepath.Join(j.out, "package.tgz")}
	}
	argv := []string{npm, "pack", "--loglevel=error", "--pack-destination", j.out}
	if m.DevEngines != nil {
		argv = append(argv, "--force") // devEngines may name another manager, and then npm would refuse to pack
	}
	return argv
}

// runScript runs the build or the pack, and blames the script that it ran.
func (j *job) runScript(ctx context.Context, step string, m *manifest.Manifest, script string, argv ...string) error {
	outcome, err := j.run(ctx, step, j.dir, argv...)
	if err != nil || outcome.OK() {
		return err
	}
	failure := facts.PackFailure{Step: facts.MakeTarball, Command: argv[0] + " " + argv[1], Scripts: packScriptsOf(m), Output: outcome.Stderr + "\n" + outcome.Stdout}
	if script != "" {
		failure.Step, failure.Scripts = facts.RunScript, []string{script}
	}
	return j.stop(failure)
}

func (j *job) run(ctx context.Context, step, dir string, argv ...string) (process.Outcome, error) {
	return j.Runner.Run(ctx, process.Command{Step: j.Step + "-" + step, Argv: argv, Dir: dir, Env: j.env})
}

// needsOwnPack reports whether the manifest holds something that only pnpm's or Yarn's pack rewrites.
func needsOwnPack(m *manifest.Manifest) bool {
	for _, section := range []map[string]string{m.Dependencies, m.PeerDependencies, m.OptionalDependencies} {
		for _, wanted := range section {
			if strings.HasPrefix(wanted, "workspace:") || strings.HasPrefix(wanted, "catalog:") {
				return true
			}
		}
	}
	return m.PublishConfig["main"] != nil || m.PublishConfig["exports"] != nil || m.PublishConfig["directory"] != nil
}
