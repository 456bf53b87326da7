package dsh

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// hostScope starts the name of every package that is part of the host.
const hostScope = "@deepseek-ai/"

func isHostModule(specifier string) bool { return strings.HasPrefix(specifier, hostScope) }

// wordings are the messages of the host's and of Node's that have a known meaning.
// The groups `name` and `of` fill the cause's fields of those names.
var wordings = []struct {
	kind    facts.CauseKind
	message *regexp.Regexp
}{
	{facts.NameTaken, regexp.MustCompile(`duplicate loader entry id: (?<name>\S+)`)},
	{facts.NameTaken, regexp.MustCompile(`(?<of>service) "(?<name>.+?)" has been registered`)},
	{facts.NameTaken, regexp.MustCompile(`duplicate \w+ (?<of>route) "(?<name>.+?)"`)},
	{facts.NameTaken, regexp.MustCompile(`(?:\ban? )?(?<of>\w[\w ]*?)(?: named)? "(?<name>.+?)" is already registered`)},
	{facts.ServicePending, pendingRow},
	{facts.ClientMissing, regexp.MustCompile(`client bundles? not found`)},
	{facts.LibraryMissing, regexp.MustCompile(`(?<name>\S+\.so[\d.]*): cannot open shared object file`)},
	{facts.LibraryMissing, regexp.MustCompile("version `(?<name>(?:GLIBC|GLIBCXX|CXXABI)_[\\d.]+)' not found")},
	{facts.ImportMissing, regexp.MustCompile(`Cannot find (?:module|package) '(?<name>.+?)'(?:(?: imported from |\nRequire stack:\n- )(?<of>.+))?`)},
	{facts.ImportMissing, regexp.MustCompile(`Directory import '(?<name>.+?)' is not supported .* imported from (?<of>.+)`)},
	{facts.AssetMissing, regexp.MustCompile(`ENOENT: no such file or directory, \w+ '(?<name>.+?)'`)},
	{facts.SubpathMissing, regexp.MustCompile(`(?:Package subpath '(?<name>.+?)' is not defined by "exports"|No "exports" main defined) in .*?/node_modules/(?<of>(?:@[^/]+/)?[^/]+)/package\.json`)},
	{facts.ExportMissing, regexp.MustCompile(`module '(?<of>.+?)' does not provide an export named '(?<name>.+?)'`)},
	{facts.NotInjected, regexp.MustCompile(`cannot get property "(?<name>.+?)" without inject`)},
	{facts.MethodMissing, regexp.MustCompile(`^(?<name>(?:this\.)?_?(?:ctx|context)\.\S+) is not a function`)},
	{facts.ConfigRefused, regexp.MustCompile(`^invalid config`)},
	{facts.NoPluginExported, regexp.MustCompile(`invalid plugin, expect function or object with an "apply"`)},
	{facts.EventUnknown, regexp.MustCompile(`event type "(?<name>.+?)"`)},
	{facts.ProgramMissing, regexp.MustCompile(`^spawn\w* .+ ENOENT$|(?m): (command )?not found$`)},
	{facts.Offline, regexp.MustCompile(`^fetch failed$|\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|ECONNRESET)\b|(?i:proxy response|tunneling socket|establish tunnel)`)},
	{facts.UndefinedName, regexp.MustCompile(`^[\w$]+ is not defined( in ES module scope|$)|^Cannot access '.+' before initialization$`)},
	{facts.NotCallable, regexp.MustCompile(`^[\w$]+(?:\.[\w$]+)*\.(?<name>[\w$]+) is not a (?:function|constructor)$`)},
	{facts.EngineError, regexp.MustCompile(`^Cannot (read|set) propert|^Cannot (destructure|convert undefined or null|assign to read only|add property|use 'in' operator)|` +
		` is not (a function|a constructor|(async )?iterable)\b|^Assignment to constant|^Maximum call stack|^Converting circular|serialize a BigInt`)},
	{facts.ArgumentUndefined, regexp.MustCompile(`^The ".+" argument must be .* Received (undefined|null)$`)},
}

var (
	pendingRow      = regexp.MustCompile(`(?m)^\s*(\S+): pending \(waiting for services?: (.+)\)`)
	packagePrefix   = regexp.MustCompile(`^(@[^/]+/)?[^/]+`)
	needsARealModel = regexp.MustCompile(`MISSING_CREDENTIAL|NO_ADAPTER`)
	// What parsed input lacks when it is of another type than the plugin expects.
	builtInMethod = regexp.MustCompile(`^(map|flat\w*|filter|forEach|reduce|find\w*|some|every|includes|\w*[iI]ndexOf|join|slice|splice|concat|push|sort|reverse|at|entries|keys|values|` +
		`trim\w*|split|replace\w*|match\w*|\w+sWith|pad\w+|sub\w+|char\w+|to[A-Z]\w+|get|set|has|localeCompare|normalize|repeat)$`)
	// Services that only the web bundle provides. This only words a hint.
	webOnly = regexp.MustCompile(`^(web[A-Z]|client[A-Z]|connection$|apiProxy$|agentPresets$|workspace|storage)`)
)

// causeOf returns the meaning of an error that arose in the given row, or no cause.
func (h *Host) causeOf(raw thrown, row string) facts.Cause {
	if needsARealModel.MatchString(raw.Code) {
		return facts.Cause{Kind: facts.ModelUnavailable}
	}
	for _, wording := range wordings {
		if match := wording.message.FindStringSubmatchIndex(raw.Message); match != nil {
			group := func(name string) string { return string(wording.message.ExpandString(nil, name, raw.Message, match)) }
			return h.complete(facts.Cause{Kind: wording.kind, Name: group("$name"), Of: group("$of")}, raw.Message, row)
		}
	}
	return facts.Cause{}
}

// complete fills in what a wording leaves unsaid.
func (h *Host) complete(cause facts.Cause, message, row string) facts.Cause {
	switch cause.Kind {
	case facts.NameTaken:
		cause.Of = cmp.Or(cause.Of, string(facts.KindRow))
	case facts.ServicePending:
		for _, match := range pendingRow.FindAllStringSubmatch(message, -1) {
			cause.Pending = append(cause.Pending, h.withHint(facts.LiveRow{ID: match[1], Name: match[1], WaitsFor: strings.Split(match[2], ", ")}))
		}
	case facts.ImportMissing:
		return h.importCause(cause.Name, strings.TrimSpace(cause.Of), row)
	case facts.NotCallable:
		if builtInMethod.MatchString(cause.Name) {
			cause.Kind = facts.EngineError
		}
	case facts.AssetMissing:
		if decoded, err := url.PathUnescape(cause.Name); err == nil && strings.HasPrefix(decoded, h.Home) && !strings.HasPrefix(cause.Name, h.Home) {
			return facts.Cause{Kind: facts.PathEncoded}
		}
		return facts.Cause{Kind: cause.Kind, File: h.installed(cause.Name)}
	case facts.SubpathMissing:
		cause.Name = cmp.Or(cause.Name, ".")
	case facts.ExportMissing:
		cause.InHost = isHostModule(cause.Of)
	}
	return cause
}

// importCause tells a file from a package, and either from the module that a row names.
func (h *Host) importCause(wanted, from, row string) facts.Cause {
	cause := facts.Cause{Kind: facts.ImportMissing, Name: h.Tidy(wanted), File: h.installed(wanted), Importer: h.installed(from)}
	switch {
	case cause.File != "":
	case cause.Importer != "" && strings.HasPrefix(wanted, "."): // require() names the specifier, not the path
		if cause.File = path.Join(path.Dir(cause.Importer), wanted); path.Ext(cause.File) == "" {
			cause.File += ".js"
		}
	case cause.Importer != "" && !path.IsAbs(wanted):
		cause.Kind, cause.Of, cause.InHost = facts.PackageMissing, packagePrefix.FindString(wanted), strings.HasPrefix(wanted, PackageName)
	case cause.Importer == "" && strings.HasPrefix(from, h.profileDir()), from == "" && row != "":
		return facts.Cause{Kind: facts.RowModuleMissing, Name: strings.Replace(wanted, h.profileDir(), ".", 1)}
	default:
		return facts.Cause{}
	}
	return cause
}

// installed returns a path from the folder that plugins are installed in, or "" for one outside it.
func (h *Host) installed(file string) string {
	if inside, ok := strings.CutPrefix(file, h.InstallDir()+"/"); ok {
		return inside
	}
	return ""
}

func (h *Host) withHint(row facts.LiveRow) facts.LiveRow {
	row.NeedsWeb = len(row.WaitsFor) > 0 && h.Profile != WebProfile && webOnly.MatchString(row.WaitsFor[0])
	return row
}
