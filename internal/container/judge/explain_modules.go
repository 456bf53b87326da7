package judge

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// notPacked explains a file that the tarball lacks. need says who wants it, and written is how they spell it.
func notPacked(plugin *facts.Plugin, need, written, file string) report.Finding {
	if plugin.InSource(file) {
		fix := fmt.Sprintf("Add %q to `files` in package.json.", strings.Split(file, "/")[0])
		if plugin.Files == nil {
			fix = "List what to publish under `files` in package.json; without it npm leaves out what .npmignore or .gitignore names."
		}
		return report.FileNotPacked.Errorf("%s %s, which is in your repository but not in the tarball.", need, written).WithFix("%s", fix)
	}
	finding := report.FileNotPacked.Errorf("%s %s, which is not in the tarball.", need, written)
	for name := range plugin.Packed {
		if strings.EqualFold(name, file) || name == file+".js" || name == file+"/index.js" {
			return finding.WithFix("The tarball has %s. Spell the path exactly: Node adds no extension, and Linux minds letter case.", name)
		}
	}
	return finding.WithFix("Correct the path, or build the file before packing.")
}

func (p *Pass) importMissing(cause facts.Cause) report.Finding {
	plugin := p.plugin
	file, isOwn := p.inPlugin(cause.File)
	importer, byPlugin := p.inPlugin(cause.Importer)
	switch {
	case !isOwn:
		return report.Finding{}
	case byPlugin:
		written := relativeImport(importer, file)
		return notPacked(plugin, importer+" imports", written, file).At(plugin.AtText(importer, written, cause.Name, path.Base(file)))
	case !plugin.Packed[plugin.Entry()]:
		file = plugin.Entry() // Node names the fallback that it tried last
	}
	return notPacked(plugin, "The host loads", file, file).At(plugin.AtText("package.json", file, `"main"`, `"name"`))
}

func relativeImport(importer, file string) string {
	up := ""
	for dir := path.Dir(importer); dir != "."; dir = path.Dir(dir) {
		if rest, inside := strings.CutPrefix(file, dir+"/"); inside {
			return cmp.Or(up, "./") + rest
		}
		up += "../"
	}
	return cmp.Or(up, "./") + file
}

func (p *Pass) packageMissing(cause facts.Cause) report.Finding {
	importer, byPlugin := p.inPlugin(cause.Importer)
	if !byPlugin {
		return report.Finding{}
	}
	name := cause.Of
	at := p.plugin.AtText(importer, "'"+name, `"`+name)
	switch {
	case cause.InHost:
		return report.APIMissing.Errorf("%s imports %s, which DSH %s does not have.", importer, cause.Name, p.HostVersion).At(at)
	case p.plugin.Dependencies[name] != "":
		return report.DependencyUndeclared.Errorf("%s imports %s, which package.json lists and the install does not bring.", importer, name).
			WithFix("A bundled dependency must be in the package's own node_modules when it is packed, and a workspace hoists it. Take it out of `bundleDependencies`.").At(at)
	case p.plugin.PeerDependencies[name] != "":
		return report.DependencyUndeclared.Errorf("%s imports %s, a peer that the host does not provide and does not install.", importer, name).
			WithFix("Move %s to `dependencies`; if it is a plugin that users install first, add it to `with`.", name).At(at)
	case p.plugin.DevDependencies[name] != "":
		return report.DependencyUndeclared.Errorf("%s imports %s, which is only in devDependencies, so users do not get it.", importer, name).
			WithFix("Move %s to `dependencies`, or bundle it.", name).At(at)
	}
	return report.DependencyUndeclared.Errorf("%s imports %s, which package.json does not list.", importer, cause.Name).
		WithFix("Add %s to `dependencies`, or bundle it.", name).At(at)
}

func (p *Pass) rowModuleMissing(id, module string) report.Finding {
	if row, ok := find(p.ownRows, func(r facts.ConfigRow) bool { return r.Key() == id }); ok {
		module = row.Module
	}
	finding := report.RowModuleUnknown.Errorf("The row %q loads %s, which is not installed; this package is %s.", id, module, p.plugin.Name).At(p.atRow(module))
	if file, isRelative := strings.CutPrefix(module, "./"); isRelative {
		return finding.WithFix("A relative name is looked up in the profile, not in the package. Write:\nname: '%s/%s'", p.plugin.Name, file)
	}
	return finding.WithFix("If it is another package, add it to `dependencies`. Otherwise write:\nname: '%s'", p.plugin.Name)
}

func (p *Pass) subpathMissing(cause facts.Cause) report.Finding {
	if cause.Of == p.plugin.Name {
		return report.RowModuleUnknown.Errorf("The host loads the subpath %q, which `exports` in package.json does not list for import.", cause.Name).
			WithFix("Add %q to `exports`.", cause.Name).At(p.plugin.AtKey("exports"))
	}
	return report.APIMissing.Errorf("The plugin imports the subpath %q of %s, which that package does not export.", cause.Name, cause.Of).
		At(p.plugin.AtText(p.plugin.Entry(), cause.Of+strings.TrimPrefix(cause.Name, ".")))
}

func (p *Pass) exportMissing(cause facts.Cause, at report.Position) report.Finding {
	if cause.InHost {
		return report.APIMissing.Errorf("The plugin imports %s from %s, which does not export it on DSH %s.", cause.Name, cause.Of, p.HostVersion).At(at)
	}
	return report.BootFailed.Errorf("The plugin imports %s from %s, which does not export it.", cause.Name, cause.Of).
		WithFix("Correct the name; from a CommonJS package, import the default and take the name from it.").At(at)
}
