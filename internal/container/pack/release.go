package pack

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// release packs one package as `npm publish` would, after the build that a release job runs first if the tarball needs one.
func (j *job) release(ctx context.Context, p *member) (*tarball, error) {
	publishes := p.automatic && p.Scripts[manifest.PublishScript] != ""
	if publishes || p.build != "" || len(p.PackScripts())+len(p.Bundled()) > 0 {
		if err := j.restore(ctx, p); err != nil {
			return nil, err
		}
	}
	if !p.automatic {
		if err := j.runScript(ctx, p, p.build); err != nil {
			return nil, err
		}
		return j.pack(ctx, p)
	}

	built := p.Builds(append(p.PackScripts(), manifest.PublishScript)...)
	needed, _ := j.lacking(p, nil)
	// The tests in a prepublishOnly may load the build's output. With pack scripts, those may yet make it.
	if !built && (len(needed) > 0 && len(p.PackScripts()) == 0 || p.dir == j.dir && j.Source.OutdatedBuild) {
		if err := j.build(ctx, p); err != nil {
			return nil, err
		}
		built = true
	}
	if publishes {
		if failed, err := j.prepublish(ctx, p); err != nil {
			return nil, err
		} else if failed != nil {
			return j.releaseDespite(ctx, p, failed)
		}
	}
	made, err := j.pack(ctx, p)
	if builder, _ := j.buildOf(p); built || builder == nil {
		return made, err
	}
	if failed := j.recoverable(err); failed != nil && failed.Step == facts.MakeTarball && len(needed) > 0 || err == nil && j.isIncomplete(p, made) {
		if err := j.build(ctx, p); err != nil {
			return nil, err
		}
		return j.pack(ctx, p)
	}
	return made, err
}

// prepublish returns the script's failure apart from an error that ends packing. Its tests may hang on what the container lacks.
func (j *job) prepublish(ctx context.Context, p *member) (*failure, error) {
	err := j.runScript(ctx, p, manifest.PublishScript)
	if limit, ok := errors.AsType[report.Finding](err); ok && ctx.Err() == nil && (limit.Code == report.RunTimeout || limit.Code == report.OutputFlood) {
		return &failure{facts.PackFailure{Step: facts.RunScript, Scripts: []string{manifest.PublishScript}, Output: limit.Message}}, nil
	}
	if failed := j.recoverable(err); failed != nil {
		return failed, nil
	}
	return nil, err
}

// releaseDespite makes what a failed prepublishOnly did not get to. Users never meet its tests, linters and guards.
func (j *job) releaseDespite(ctx context.Context, p *member, failed *failure) (*tarball, error) {
	isWhole := func() bool { return !j.isIncomplete(p, nil) }
	var err error
	if builder, _ := j.buildOf(p); builder != nil && (p.Builds(manifest.PublishScript) || !isWhole()) {
		err = j.build(ctx, p)
	} else if !isWhole() {
		err = j.runEachCommand(ctx, p, manifest.PublishScript)
	}
	if err != nil {
		return nil, err
	}
	made, err := j.pack(ctx, p)
	if err != nil {
		return nil, err
	}
	if needed, _ := j.lacking(p, made); len(needed) > 0 {
		return nil, failed
	}
	if p.dir == j.dir {
		j.pkg.Packing.Prepublish = &failed.PackFailure
	}
	return made, nil
}

// buildOf finds the script that builds a package: its own, or for one that has none and needs it, its workspace's.
func (j *job) buildOf(p *member) (*member, string) {
	for _, script := range []string{manifest.BuildScript, "prepublish"} {
		if p.Scripts[script] != "" {
			return p, script
		}
	}
	if needed, _ := j.lacking(p, nil); len(needed) > 0 && j.project.Scripts[manifest.BuildScript] != "" {
		return &j.project.member, manifest.BuildScript
	}
	return nil, ""
}

func (j *job) build(ctx context.Context, p *member) error {
	builder, script := j.buildOf(p)
	if builder == nil {
		return nil
	}
	if err := j.restore(ctx, p); err != nil {
		return err
	}
	err := j.runScript(ctx, builder, script)
	if err == nil {
		j.noteRan(p, script) // also where it is the workspace's
	}
	return err
}

// runScript runs a script by name, or nothing for "".
func (j *job) runScript(ctx context.Context, p *member, script string) error {
	if script == "" {
		return nil
	}
	log := "build"
	if script == manifest.PublishScript {
		log = "prepublish"
	}
	err := j.must(ctx, facts.RunScript, log, p.dir, j.manager.name, "run", script)
	if failed, ok := errors.AsType[*failure](err); ok {
		failed.Scripts = []string{script}
	} else if err == nil {
		j.noteRan(p, script)
	}
	return err
}

var quotedOrAnd = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'[^']*'|&&`)

// runEachCommand runs all of a chain such as `guard && tsc`, whichever part fails.
func (j *job) runEachCommand(ctx context.Context, p *member, script string) error {
	chain := quotedOrAnd.ReplaceAllStringFunc(p.Scripts[script], func(text string) string {
		if text == "&&" {
			return ";"
		}
		return text
	})
	if chain == p.Scripts[script] {
		return nil
	}
	const bin = "/node_modules/.bin"
	_, err := j.run(ctx, "prepublish-each", p.dir, "sh", "-c", `PATH="$1:$PATH"; set --; `+chain, "sh", p.dir+bin+":"+j.project.dir+bin)
	return err
}

func (j *job) noteRan(p *member, scripts ...string) {
	for _, script := range scripts {
		if packing := &j.pkg.Packing; p.dir == j.dir && !slices.Contains(packing.Ran, script) {
			packing.Ran = append(packing.Ran, script)
		}
	}
}

// pack makes a tarball, which runs the pack scripts.
func (j *job) pack(ctx context.Context, p *member) (*tarball, error) {
	out, err := os.MkdirTemp(j.area, "out")
	if err != nil {
		return nil, err
	}
	argv := []string{npm, "pack", "--loglevel=error", "--pack-destination", out}
	if own := j.manager.packCommand(out); own != nil && needsOwnPack(p.Manifest) {
		if err := j.linkWorkspace(ctx, p); err != nil {
			return nil, err
		}
		argv = own
	}
	if len(p.PackScripts()) == 0 && argv[0] == npm {
		argv = append([]string{"env", process.NoFetchProxy}, argv...)
	}
	err = j.must(ctx, facts.MakeTarball, "pack", p.dir, argv...)
	if failed, ok := errors.AsType[*failure](err); ok {
		failed.Command, failed.Scripts = argv[slices.IndexFunc(argv, isManager)]+" pack", p.PackScripts()
	}
	if err != nil {
		return nil, err
	}
	j.noteRan(p, p.PackScripts()...)
	return inspectOnly(out)
}

var packScriptKey = regexp.MustCompile(`"(prepack|prepare|postpack)"(\s*:)`)

// packWithoutScripts renames the pack scripts for the while, since not every manager can be told to leave them out.
func (j *job) packWithoutScripts(ctx context.Context, p *member) (*tarball, error) {
	undo, err := rewrite(filepath.Join(p.dir, manifest.FileName), packScriptKey, `"unrun-$1"$2`)
	if err != nil {
		return nil, err
	}
	defer undo()
	return j.pack(ctx, p)
}

// rewrite replaces text in a file until undo is called.
func rewrite(file string, pattern *regexp.Regexp, replacement string) (undo func(), err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return func() { _ = os.WriteFile(file, text, 0o644) }, os.WriteFile(file, pattern.ReplaceAll(text, []byte(replacement)), 0o644)
}

// needsOwnPack reports whether the manifest holds something that npm's pack would not rewrite.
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
