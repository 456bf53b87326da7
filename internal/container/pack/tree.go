package pack

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

var unresolved = regexp.MustCompile(`Cannot find (module|package)|: (command )?not found`)

// member is a package in the source tree: the plugin, or a sibling in its workspace.
type member struct {
	*manifest.Manifest
	dir string
	// build is the script that replaces prepublishOnly and build; automatic says that nothing does.
	build     string
	automatic bool
}

// packTree follows the author's release. Where that cannot be done here, the files as they are may still make a whole tarball.
func (j *job) packTree(ctx context.Context) (*tarball, error) {
	if err := j.fetchTree(ctx); err != nil {
		return nil, err
	}
	plugin, err := j.readPlugin()
	if err != nil {
		return nil, err
	}
	j.project = openProject(manifest.WorkspaceRoot(j.dir, j.root), j.root, plugin)
	j.manager = j.project.managers(j.PnpmVersion)[0]
	j.pkg.Packing.Locked = j.project.lockedRuntime(plugin)
	j.pkg.Packing.Unbuilt, _ = j.lacking(plugin, nil)
	if err := j.installShims(); err != nil {
		return nil, err
	}
	made, err := j.withSiblings(ctx, plugin, j.release)
	if failed := j.recoverable(err); failed != nil && !failed.Excused() && unresolved.MatchString(failed.Output) {
		if outer := j.project.outer(j.root); outer != nil { // shared scripts get their tools from a package.json above
			if _, err = j.install(ctx, outer); err == nil {
				made, err = j.withSiblings(ctx, plugin, j.release)
			}
		}
	}
	if failed := j.recoverable(err); failed != nil && j.mayGiveUp(plugin, failed) {
		return j.giveUpScripts(ctx, plugin, failed)
	}
	return made, err
}

func (j *job) readPlugin() (*member, error) {
	m, err := manifest.Read(filepath.Join(j.dir, manifest.FileName))
	if err == nil {
		err = m.CheckPackable()
	}
	if err != nil {
		failed := fail(facts.ReadManifest, "it is missing or cannot be read")
		if fault, ok := errors.AsType[*manifest.Error](err); ok {
			failed.Output, failed.Line = fault.Cause, fault.Line
		}
		return nil, failed
	}
	plugin := &member{Manifest: m, dir: j.dir}
	switch {
	case m.Scripts[j.Build] != "":
		plugin.build = j.Build
	case j.Build == scenario.NoBuild:
	case j.Build == "" || j.BuildIfPresent:
		plugin.automatic = true
	default:
		return nil, &failure{facts.PackFailure{Step: facts.FindScript, Scripts: []string{j.Build}}}
	}
	return plugin, nil
}

// mayGiveUp reports whether output that the source already holds can stand in for what failed.
func (j *job) mayGiveUp(plugin *member, failed *failure) bool {
	switch {
	case plugin.build != "" || failed.Step == facts.InspectTarball:
		return false
	case plugin.Scripts["prepack"] != "" && !plugin.Builds("prepack"): // there is no telling what it would have done
		return false
	case failed.Lack != "":
		return true
	}
	// What `npm pack` itself runs has to work, and so has a build whose last output is out of date.
	return failed.Step != facts.MakeTarball && len(plugin.PackScripts()) == 0 && !j.Source.OutdatedBuild
}

// giveUpScripts packs a fresh copy, since a build that fails has often deleted its old output. If that lacks something, the failure stands.
func (j *job) giveUpScripts(ctx context.Context, plugin *member, cause *failure) (*tarball, error) {
	if len(j.pkg.Packing.Unbuilt) > 0 {
		return nil, cause
	}
	if err := j.fetchTree(ctx); err != nil {
		return nil, err
	}
	made, err := j.withSiblings(ctx, plugin, func(ctx context.Context, p *member) (*tarball, error) {
		if needed, _ := j.lacking(p, nil); len(needed) > 0 {
			return nil, cause
		}
		return j.packWithoutScripts(ctx, p)
	})
	if j.recoverable(err) != nil {
		return nil, cause
	}
	packing := &j.pkg.Packing
	packing.GaveUp, packing.Ran, packing.Prepublish, packing.Stale = &cause.PackFailure, nil, nil, nil
	return made, err
}
