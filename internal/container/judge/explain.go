package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// explain returns the finding for the first failure whose cause is known, if there is one.
func (p *Pass) explain(failures []facts.Failure) (report.Finding, bool) {
	for _, failure := range failures {
		if finding := p.explainOne(failure); finding.Code != "" {
			return finding, true
		}
	}
	return report.Finding{}, false
}

func (p *Pass) explainOne(f facts.Failure) report.Finding {
	cause, at, plugin := f.Cause, p.inStack(f), p.plugin
	switch cause.Kind {
	case facts.NameTaken:
		return p.collision(cause, at)
	case facts.ServicePending:
		return p.pending(cause.Pending)
	case facts.ClientMissing:
		if file := plugin.Bundle.Client; file != "" && !plugin.Packed[file] {
			return notPacked(plugin, "The client export names", file, file).At(plugin.AtKey("exports", "./client"))
		}
	case facts.ImportMissing:
		return p.importMissing(cause)
	case facts.PackageMissing:
		return p.packageMissing(cause)
	case facts.RowModuleMissing:
		return p.rowModuleMissing(f.Row, cause.Name)
	case facts.AssetMissing:
		if file, ok := p.inPlugin(cause.File); ok {
			return notPacked(plugin, "The plugin reads", file, file).At(at)
		}
	case facts.SubpathMissing:
		return p.subpathMissing(cause)
	case facts.ExportMissing:
		return p.exportMissing(cause, cmp.Or(at, plugin.AtText(plugin.Entry(), cause.Name)))
	case facts.NotInjected:
		return p.notInjected(cause.Name).At(at)
	case facts.MethodMissing:
		return report.APIMissing.Errorf("The plugin calls %s, which DSH %s does not have.", cause.Name, p.HostVersion).At(at)
	case facts.ConfigRefused:
		return report.ConfigInvalid.Errorf("The config of the row %q is refused: %s.", f.Row, f.Sentence()).At(p.atRow(f.Row))
	case facts.NoPluginExported:
		return report.BootFailed.Errorf("The module of the row %q exports no plugin.", f.Row).
			WithFix("Export `apply(ctx)`, or a class or function as the default; a default export hides the named ones.").At(plugin.At(plugin.Entry(), 1))
	case facts.LibraryMissing:
		return report.ContainerUnfit.Errorf("Native code of the plugin's needs %s, which the base image lacks and users may well have.", cause.Name).At(at)
	}
	return report.Finding{}
}

func (p *Pass) collision(cause facts.Cause, at report.Position) report.Finding {
	kind, claims := facts.Kind(cause.Of), keep(cause.Claims, func(o facts.Origin) bool { return p.isOwn(&o) })
	if kind == facts.KindRow {
		return p.nameTaken(kind, cause.Name).At(p.atRow(cause.Name))
	}
	if len(claims) > 0 {
		at = cmp.Or(at, p.at(&claims[0]))
	}
	if len(claims) > 1 {
		return report.NameTaken.Errorf("%s registers the %s %q twice.", p.plugin.Name, kind, cause.Name).
			WithFix("Register it once, inside `ctx.effect`; if two rows load this module, let only one of them do it.").At(at)
	}
	return p.nameTaken(kind, cause.Name).At(cmp.Or(at, p.atName(cause.Name)))
}

func (p *Pass) nameTaken(kind facts.Kind, name string) report.Finding {
	owner, fix := p.ownerOf(kind, name), fmt.Sprintf("Rename the %s, for example with the plugin's name as a prefix.", kind)
	switch {
	case kind == facts.KindRow && owner == "":
		return report.NameTaken.Errorf("The patch of %s inserts the row %q twice.", p.plugin.Name, name).WithFix("Give each row an id of its own.")
	case kind == facts.KindRow:
		fix += " To change the existing row instead, patch it by its id, outside `insert`."
	case owner == "": // a kind of name that the inventory does not list
		owner = strings.Join(append(p.companionNames(), theHost), " or to ")
	}
	return report.NameTaken.Errorf("%s registers the %s %q, which already belongs to %s.", p.plugin.Name, kind, name, owner).WithFix("%s", fix)
}

// pending picks, of the rows that the host names by their modules, one of the plugin's.
func (p *Pass) pending(rows []facts.LiveRow) report.Finding {
	for _, row := range rows {
		if own, ok := find(p.ownRows, func(r facts.ConfigRow) bool { return r.Module == row.Name }); ok {
			row.ID = own.Key()
			return p.serviceMissing(row)
		}
	}
	return p.serviceMissing(rows[0])
}

func (p *Pass) serviceMissing(row facts.LiveRow) report.Finding {
	name := row.WaitsFor[0]
	if p.ownerOf(facts.KindService, name) != "" && len(p.changedRows) > 0 {
		return report.ServiceMissing.Errorf("%s waits for the service %q, which is gone since the patch changed %s.", row.Name, name, strings.Join(p.changedRows, ", ")).
			WithFix("Leave the row that provides it enabled, or provide the service yourself.").At(p.atRow(p.changedRows[0]))
	}
	finding := report.ServiceMissing.Errorf("The row %q waits for the service %s, which nothing provides in the %s profile.",
		row.ID, `"`+strings.Join(row.WaitsFor, `" and "`)+`"`, p.Scenario.Profile).At(p.atName(name))
	if finding.Line == 0 {
		finding = finding.At(p.atRow(row.ID))
	}
	const otherwise = "If it is optional, use `ctx.inject([...], callback)`; if another plugin provides it, add that plugin to `with`."
	if row.NeedsWeb {
		return finding.WithFix("Only the web profile has it: test with `profile: web`. %s", otherwise)
	}
	if near := suggest.Close(name, p.baselineServices()); near != "" && near != name {
		return finding.WithFix("Did you mean %q? %s", near, otherwise)
	}
	return finding
}

func (p *Pass) notInjected(name string) report.Finding {
	services := p.baselineServices()
	if slices.Contains(services, name) {
		return report.ServiceMissing.Errorf("The plugin uses ctx.%s without declaring that service.", name).
			WithFix("Add it to the plugin's `inject`:\nexport const inject = ['%s']", name)
	}
	finding := report.APIMissing.Errorf("The plugin uses ctx.%s, and the %s profile of DSH %s has no such service.", name, p.Scenario.Profile, p.HostVersion)
	if near := suggest.Close(name, services); near != "" {
		return finding.WithFix("Did you mean %q? Use it and add it to `inject`.", near)
	}
	return finding
}

// secondCopy explains a failure with no line of the plugin's on its stack, where the plugin has replaced a package of the host's.
func (p *Pass) secondCopy(at report.Position, consequence string) (report.Finding, bool) {
	copies := last[facts.Config](p.run).HostCopies
	if at.File != "" || len(copies) == 0 {
		return report.Finding{}, false
	}
	if declared := keep(copies, func(name string) bool { return p.plugin.Dependencies[name] != "" }); len(declared) > 0 {
		copies = declared
	}
	names := strings.Join(copies, " and ")
	return report.SecondHostCopy.Errorf("The plugin installs its own %s, which shadows the host's, and %s.", names, consequence).
		WithFix("Move %s from `dependencies` to `peerDependencies` (and to `devDependencies` for your build).", names).
		At(p.plugin.AtKey("dependencies", copies[0])), true
}
