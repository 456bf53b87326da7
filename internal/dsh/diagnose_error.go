package dsh

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// A diagnosis recognises one kind of error by its message, and declines by returning false.
type diagnosis struct {
	message *regexp.Regexp
	explain func(e explainer, match []string) (report.Finding, bool)
}

var diagnoses = []diagnosis{
	{regexp.MustCompile(`duplicate loader entry id: (\S+)`), func(e explainer, m []string) (report.Finding, bool) {
		return e.nameTaken("row", m[1], e.atRow(m[1])), true
	}},
	{regexp.MustCompile(`(service) "(.+?)" has been registered`), explainer.collision},
	{regexp.MustCompile(`duplicate \w+ (route) "(.+?)"`), explainer.collision},
	{regexp.MustCompile(`(\w[\w ]*?)(?: named)? "(.+?)" is already registered`), explainer.collision},
	{pendingRow, explainer.pending},
	{regexp.MustCompile(`client bundles? not found`), func(e explainer, _ []string) (report.Finding, bool) {
		file := e.Plugin.Export("./client")
		return notPacked(e.Plugin, "The client export names", file, file).At(e.Plugin.AtKey("exports", "./client")), file != "" && !e.Plugin.Packed[file]
	}},
	{regexp.MustCompile(`Cannot find (?:module|package) '(.+?)'(?: imported from (.+)|\nRequire stack:\n- (.+))?`), explainer.notFound},
	{regexp.MustCompile(`Directory import '(.+?)' is not supported .* imported from (.+)()`), explainer.notFound},
	{regexp.MustCompile(`ENOENT: no such file or directory, \w+ '(.+?)'`), explainer.absentFile},
	{regexp.MustCompile(`(?:Package subpath '(.+?)' is not defined by "exports"|No "exports" main defined) in (\S+)/package.json`), explainer.notExported},
	{regexp.MustCompile(`module '(.+?)' does not provide an export named '(.+?)'`), explainer.absentExport},
	{regexp.MustCompile(`cannot get property "(.+?)" without inject`), explainer.notInjected},
	{regexp.MustCompile(`^((?:this\.)?_?(?:ctx|context)\.\S+) is not a function`), func(e explainer, m []string) (report.Finding, bool) {
		return report.APIMissing.Errorf("The plugin calls %s, which DSH %s does not have.", m[1], e.Version).At(e.at), true
	}},
	{regexp.MustCompile(`^invalid config`), func(e explainer, _ []string) (report.Finding, bool) {
		return report.ConfigInvalid.Errorf("The config of the row %q is refused: %s.", e.row(), e.Sentence()).At(e.atRow(e.row())), true
	}},
	{regexp.MustCompile(`invalid plugin, expect function or object with an "apply"`), func(e explainer, _ []string) (report.Finding, bool) {
		return report.BootFailed.Errorf("The module of the row %q exports no plugin.", e.row()).
			WithFix("Export `apply(ctx)`, or a class or function as the default; a default export hides the named ones.").At(e.Plugin.At(e.Plugin.Export("."), 1)), true
	}},
}

var (
	failedEntry   = regexp.MustCompile(`loader entry (\S+) \((.+?)\):`)
	packagePrefix = regexp.MustCompile(`^(@[^/]+/)?[^/]+`)
	// Services that only the web bundle provides. This only words a hint.
	webOnly = regexp.MustCompile(`^(web[A-Z]|client[A-Z]|connection$|apiProxy$|agentPresets$|workspace|storage)`)
)

// explainer is one failure in its context.
type explainer struct {
	*Trial
	Failure
	notes Notes
	// at is the plugin's topmost line in the failure's stack.
	at report.Position
}

// explain returns the finding for the first failure of a known kind, if there is one.
func (t *Trial) explain(failures []Failure, notes Notes) (report.Finding, bool) {
	for _, failure := range failures {
		e := explainer{t, failure, notes, t.inStack(failure)}
		for _, d := range diagnoses {
			if match := d.message.FindStringSubmatch(failure.Message); match != nil {
				if finding, ok := d.explain(e, match); ok {
					return finding, true
				}
			}
		}
	}
	return report.Finding{}, false
}

// quote returns the deepest error, preferring one with the plugin on its stack, and the plugin's line.
func (t *Trial) quote(failures []Failure) (string, report.Position) {
	for _, failure := range failures {
		if at := t.inStack(failure); at.File != "" {
			return t.tidy(failure.Sentence()), at
		}
	}
	if len(failures) == 0 {
		return "no error was given", report.Position{}
	}
	return t.tidy(failures[0].Sentence()), report.Position{}
}

func (t *Trial) inStack(failure Failure) report.Position {
	frame := regexp.MustCompile(regexp.QuoteMeta(t.packageDir()) + `([^\n:()]+):(\d+)(?::(\d+))?`)
	for _, match := range frame.FindAllStringSubmatch(failure.Stack, -1) {
		if file, _ := url.PathUnescape(match[1]); t.Plugin.Packed[file] {
			line, _ := strconv.Atoi(match[2])
			column, _ := strconv.Atoi(match[3])
			return t.Plugin.AtCode(file, line, column)
		}
	}
	return report.Position{}
}

func (t *Trial) packageDir() string { return t.InstallDir() + "/" + t.Plugin.Name + "/" }

// At returns the position of an origin in the plugin, and nothing for anyone else's.
func (t *Trial) At(origin *Origin) report.Position {
	if origin == nil || origin.Owner != t.Plugin.Name {
		return report.Position{}
	}
	if origin.Dependency != "" {
		return t.Plugin.AtKey("dependencies", origin.Dependency)
	}
	return t.Plugin.AtCode(origin.File, origin.Line, origin.Column)
}

// row returns the id of the innermost row that the failure's wrappers name.
func (e explainer) row() string {
	return lastGroup(failedEntry, strings.Join(e.Wrappers, "\n"))
}

func (t *Trial) nameTaken(kind, name string, at report.Position) report.Finding {
	owner, known := t.Baseline.Owners[kind+" "+name]
	if !known && kind == "row" {
		return report.NameTaken.Errorf("The patch of %s inserts the row %q twice.", t.Plugin.Name, name).WithFix("Give each row an id of its own.").At(at)
	}
	if !known {
		owner = strings.Join(t.ownersBesides(), " or to ")
	}
	fix := "Rename the " + kind + ", for example with the plugin's name as a prefix."
	if kind == "row" {
		fix += " To change the existing row instead, patch it by its id, outside `insert`."
	}
	return report.NameTaken.Errorf("%s registers the %s %q, which already belongs to %s.", t.Plugin.Name, kind, name, owner).WithFix("%s", fix).At(at)
}

// ownersBesides lists who else is in the profile, for a kind of name whose owners the baseline does not record.
func (t *Trial) ownersBesides() []string {
	return sortedSet(slices.Collect(maps.Values(t.Baseline.Owners)))
}

func (e explainer) collision(m []string) (report.Finding, bool) {
	kind, name, at := strings.TrimPrefix(strings.TrimPrefix(m[1], "an "), "a "), m[2], e.at
	claims := slices.DeleteFunc(slices.Clone(e.notes.claims), func(c Held) bool { return c.Kind != kind || c.Name != name || c.Origin.Owner != e.Plugin.Name })
	if len(claims) > 0 {
		at = cmp.Or(at, e.At(&claims[0].Origin))
	}
	if len(claims) > 1 {
		return report.NameTaken.Errorf("%s registers the %s %q twice.", e.Plugin.Name, kind, name).
			WithFix("Register it once, inside `ctx.effect`; if two rows load this module, let only one of them do it.").At(at), true
	}
	return e.nameTaken(kind, name, cmp.Or(at, e.atName(name))), true
}

// atName finds a quoted name in the plugin's entry file.
func (t *Trial) atName(name string) report.Position {
	return t.Plugin.AtText(t.Plugin.Export("."), "'"+name+"'", `"`+name+`"`)
}

func (e explainer) pending(_ []string) (report.Finding, bool) {
	var rows []LiveRow
	for _, m := range pendingRow.FindAllStringSubmatch(e.Message, -1) {
		row := LiveRow{ID: m[1], Name: m[1], WaitsFor: strings.Split(m[2], ", ")}
		if own := slices.IndexFunc(e.Rows, func(r ConfigRow) bool { return r.Module == m[1] }); own >= 0 {
			row.ID = e.Rows[own].Key()
		}
		rows = append(rows, row)
	}
	return e.serviceMissing(rows[max(slices.IndexFunc(rows, e.Owns), 0)]), true
}

var pendingRow = regexp.MustCompile(`(?m)^(\S+): pending \(waiting for services?: (.+)\)`)

func (t *Trial) serviceMissing(row LiveRow) report.Finding {
	name := row.WaitsFor[0]
	if _, hostHasIt := t.Baseline.Owners["service "+name]; hostHasIt && len(t.ChangedRows) > 0 {
		return report.ServiceMissing.Errorf("%s waits for the service %q, which is gone since the patch changed %s.", row.Name, name, strings.Join(t.ChangedRows, ", ")).
			WithFix("Leave the row that provides it enabled, or provide the service yourself.").At(t.atRow(t.ChangedRows[0]))
	}
	finding := report.ServiceMissing.Errorf("The row %q waits for the service %s, which nothing provides in the %s profile.",
		row.ID, `"`+strings.Join(row.WaitsFor, `" and "`)+`"`, t.Profile).At(t.atName(name))
	if finding.Line == 0 {
		finding = finding.At(t.atRow(row.ID))
	}
	const otherwise = "If it is optional, use `ctx.inject([...], callback)`; if another plugin provides it, add that plugin to `with`."
	if t.Profile != WebProfile && webOnly.MatchString(name) {
		return finding.WithFix("Only the web profile has it: test with `profile: web`. %s", otherwise)
	}
	if near := suggest.Close(name, t.Baseline.names("service")); near != "" && near != name {
		return finding.WithFix("Did you mean %q? %s", near, otherwise)
	}
	return finding
}

func (b *Baseline) names(kind string) []string {
	var names []string
	for key := range maps.Keys(b.Owners) {
		if name, ok := strings.CutPrefix(key, kind+" "); ok {
			names = append(names, name)
		}
	}
	return names
}

func (e explainer) notFound(m []string) (report.Finding, bool) {
	wanted := m[1]
	importer, byPlugin := strings.CutPrefix(strings.TrimSpace(m[2]+m[3]), e.packageDir())
	file, inPlugin := strings.CutPrefix(wanted, e.packageDir())
	if byPlugin && strings.HasPrefix(wanted, ".") { // require() names the specifier, not the path
		file, inPlugin = path.Join(path.Dir(importer), wanted), true
		if path.Ext(file) == "" {
			file += ".js"
		}
	}
	switch {
	case inPlugin && byPlugin:
		return notPacked(e.Plugin, importer+" imports", relativeImport(importer, file), file).
			At(e.Plugin.AtText(importer, relativeImport(importer, file), wanted, path.Base(file))), true
	case inPlugin:
		if !e.Plugin.Packed[e.Plugin.Export(".")] {
			file = e.Plugin.Export(".") // Node names the fallback that it tried last
		}
		return notPacked(e.Plugin, "The host loads", file, file).At(e.Plugin.AtText("package.json", file, `"main"`, `"name"`)), true
	case byPlugin && !strings.HasPrefix(wanted, "/"):
		return e.undeclared(importer, wanted), true
	case strings.TrimSuffix(m[2], "/") == e.profileDir() || m[2] == "" && m[3] == "" && e.row() != "":
		return e.unknownModule(strings.Replace(wanted, e.profileDir(), ".", 1)), true
	}
	return report.Finding{}, false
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

func (e explainer) undeclared(importer, wanted string) report.Finding {
	name := packagePrefix.FindString(wanted)
	at := e.Plugin.AtText(importer, "'"+name, `"`+name)
	switch {
	case strings.HasPrefix(name, PackageName):
		return report.APIMissing.Errorf("%s imports %s, which DSH %s does not have.", importer, wanted, e.Version).At(at)
	case e.Plugin.PeerDependencies[name] != "":
		return report.DependencyUndeclared.Errorf("%s imports %s, a peer that the host does not provide and does not install.", importer, name).
			WithFix("Move %s to `dependencies`; if it is a plugin that users install first, add it to `with`.", name).At(at)
	case e.Plugin.DevDependencies[name] != "":
		return report.DependencyUndeclared.Errorf("%s imports %s, which is only in devDependencies, so users do not get it.", importer, name).
			WithFix("Move %s to `dependencies`, or bundle it.", name).At(at)
	}
	return report.DependencyUndeclared.Errorf("%s imports %s, which package.json does not list.", importer, wanted).
		WithFix("Add %s to `dependencies`, or bundle it.", name).At(at)
}

func (e explainer) unknownModule(wanted string) report.Finding {
	for _, row := range e.Rows {
		if row.Key() == e.row() {
			wanted = row.Module
		}
	}
	finding := report.RowModuleUnknown.Errorf("The row %q loads %s, which is not installed; this package is %s.", e.row(), wanted, e.Plugin.Name).At(e.atRow(wanted))
	if file, isRelative := strings.CutPrefix(wanted, "./"); isRelative {
		return finding.WithFix("A relative name is looked up in the profile, not in the package. Write:\nname: '%s/%s'", e.Plugin.Name, file)
	}
	return finding.WithFix("If it is another package, add it to `dependencies`. Otherwise write:\nname: '%s'", e.Plugin.Name)
}

func (e explainer) absentFile(m []string) (report.Finding, bool) {
	file, inPlugin := strings.CutPrefix(m[1], e.packageDir())
	return notPacked(e.Plugin, "The plugin reads", file, file).At(e.at), inPlugin
}

func (e explainer) notExported(m []string) (report.Finding, bool) {
	subpath := cmp.Or(m[1], ".")
	if m[2]+"/" == e.packageDir() {
		return report.RowModuleUnknown.Errorf("The host loads the subpath %q, which `exports` in package.json does not list for import.", subpath).
			WithFix("Add %q to `exports`.", subpath).At(e.Plugin.AtKey("exports")), true
	}
	return report.APIMissing.Errorf("The plugin imports the subpath %q of %s, which that package does not export.", subpath, path.Base(m[2])).
		At(e.Plugin.AtText(e.Plugin.Export("."), path.Base(m[2])+strings.TrimPrefix(subpath, "."))), true
}

func (e explainer) absentExport(m []string) (report.Finding, bool) {
	at := cmp.Or(e.at, e.Plugin.AtText(e.Plugin.Export("."), m[2]))
	if strings.HasPrefix(m[1], "@deepseek-ai/") {
		return report.APIMissing.Errorf("The plugin imports %s from %s, which does not export it on DSH %s.", m[2], m[1], e.Version).At(at), true
	}
	return report.BootFailed.Errorf("The plugin imports %s from %s, which does not export it.", m[2], m[1]).
		WithFix("Correct the name; from a CommonJS package, import the default and take the name from it.").At(at), true
}

func (e explainer) notInjected(m []string) (report.Finding, bool) {
	name, services := m[1], e.Baseline.names("service")
	if slices.Contains(services, name) {
		return report.ServiceMissing.Errorf("The plugin uses ctx.%s without declaring that service.", name).
			WithFix("Add it to the plugin's `inject`:\nexport const inject = ['%s']", name).At(e.at), true
	}
	finding := report.APIMissing.Errorf("The plugin uses ctx.%s, and the %s profile of DSH %s has no such service.", name, e.Profile, e.Version).At(e.at)
	if near := suggest.Close(name, services); near != "" {
		finding = finding.WithFix("Did you mean %q? Use it and add it to `inject`.", near)
	}
	return finding, true
}
