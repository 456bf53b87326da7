package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const packingManifest = `{
"scripts": {
"build": "tsc",
"prepack": "tsc",
"prepare": "tsc",
"prepublishOnly": "vitest"},
"devDependencies": {},
"dependencies": {
"core": "workspace:*"}}`

func packingOf(kind string, packing facts.Packing) *facts.Package {
	pkg := &facts.Package{
		Source: wire.Source{Kind: kind, Input: "./plugin", Prefix: "plugin"}, Packing: packing, Packed: map[string]bool{"a": true, "b": true},
		Read: func(string) []byte { return []byte(packingManifest) },
	}
	pkg.Name, pkg.Version = "x", "1.0.0"
	return pkg
}

func TestPackingFindings(t *testing.T) {
	type failure = facts.PackFailure
	stop := func(f failure) facts.Packing { return facts.Packing{Stop: &f} }
	build := func(lack facts.PackLack, lacked ...string) *failure {
		return &failure{Step: facts.RunScript, Scripts: []string{"build"}, Output: "it broke", Lack: lack, Lacked: lacked}
	}
	restore := func(lack facts.PackLack, lacked ...string) *failure {
		return &failure{Step: facts.RestoreDeps, Command: "npm ci", Output: "it broke", Lack: lack, Lacked: lacked}
	}
	for name, c := range map[string]struct {
		packing facts.Packing
		// want is the severity, the code, whether the plugin is blamed, and the place.
		want, says string
	}{
		"fetch":           {stop(failure{Step: facts.FetchSource, Output: "no such ref"}), "error source.unavailable ", "no such ref"},
		"manifest":        {stop(failure{Step: facts.ReadManifest, Output: "it is saved as UTF-16", Line: 1}), "error package.manifest-invalid blamed package.json:1", "UTF-16"},
		"no such script":  {stop(failure{Step: facts.FindScript, Scripts: []string{"bundle"}}), "error package.pack-failed blamed ", `"bundle"`},
		"tarball":         {stop(failure{Step: facts.InspectTarball, Output: "it has no package.json"}), "error package.tarball-invalid blamed ", "it has no package.json"},
		"bare pack":       {stop(failure{Step: facts.MakeTarball, Command: "npm pack"}), "error package.pack-failed blamed package.json:1", "`npm pack` failed"},
		"prepack":         {stop(failure{Step: facts.MakeTarball, Command: "npm pack", Scripts: []string{"prepack"}}), "error package.pack-failed blamed package.json:4", "which runs prepack,"},
		"sibling":         {stop(failure{Step: facts.RunScript, Sibling: "core", Scripts: []string{"build"}}), "error package.pack-failed blamed package.json:9", "in its sibling core, the script build"},
		"build":           {stop(*build("")), "error package.pack-failed blamed package.json:3", "it broke"},
		"restore":         {stop(*restore("")), "error package.restore-failed blamed package.json:7", "`npm ci` failed"},
		"typo":            {stop(*restore(facts.LacksDeclared, "tpyo@1")), "error package.restore-failed blamed package.json:7", "tpyo@1"},
		"locked":          {stop(*restore(facts.LacksLocked, "a@1.0.0", "b@2.0.0")), "error package.registry-incomplete package.json:7", "a@1.0.0, b@2.0.0"},
		"indirect":        {stop(*restore(facts.LacksIndirect, "a@^1")), "error package.registry-incomplete package.json:7", "a@^1"},
		"program":         {stop(*build(facts.LacksProgram, "cargo")), "error package.build-unavailable package.json:3", "the program cargo"},
		"network":         {stop(*build(facts.LacksNetwork)), "error package.build-unavailable package.json:3", "a server or a credential"},
		"node":            {stop(*build(facts.LacksNode, "26.1.0")), "error package.build-unavailable package.json:3", "Node 26.1.0"},
		"history":         {stop(*build(facts.LacksHistory)), "error package.build-unavailable package.json:3", "one commit"},
		"links":           {stop(*build(facts.LacksFiles, "../host")), "error package.build-unavailable package.json:3", "../host"},
		"part":            {stop(*build(facts.LacksFiles)), "error package.build-unavailable package.json:3", "only a part"},
		"gave up":         {facts.Packing{GaveUp: restore(facts.LacksLocked, "a@1.0.0")}, "warning package.build-not-run package.json:7", "a@1.0.0"},
		"guard":           {facts.Packing{Prepublish: &failure{Step: facts.RunScript, Scripts: []string{"prepublishOnly"}, Output: "no tag"}}, "warning package.prepublish-failed package.json:6", "no tag"},
		"stale lockfile":  {facts.Packing{Stale: &facts.StaleLockfile{File: "../pnpm-lock.yaml", Manager: "pnpm"}}, "warning package.lockfile-mismatch pnpm-lock.yaml", "`pnpm install`"},
		"other's locking": {facts.Packing{Stale: &facts.StaleLockfile{File: "yarn.lock", Manager: "pnpm", Declared: "pnpm@9.0.0"}}, "warning package.lockfile-mismatch yarn.lock", "pnpm@9.0.0"},
	} {
		findings := PackingFindings(packingOf(wire.Directory, c.packing))
		if len(findings) != 1 {
			t.Errorf("%s: got %+v, want one finding", name, findings)
			continue
		}
		f, blamed := findings[0], ""
		if f.Severity == report.Error && f.Code.Entry().Kind.BlamesPlugin() {
			blamed = "blamed "
		}
		got := fmt.Sprintf("%s %s %s%s", f.Severity, f.Code, blamed, strings.TrimPrefix(f.Position().String(), "plugin/"))
		if got != c.want || !strings.Contains(f.Message+f.Fix, c.says) {
			t.Errorf("%s: got %s: %s %s\nwant %s, saying %s", name, got, f.Message, f.Fix, c.want, c.says)
		}
	}
}

func TestPackingFindings_OnlyAGitSourceIsWarnedOfItsBuild(t *testing.T) {
	for _, c := range []struct {
		packing facts.Packing
		says    string
	}{
		{facts.Packing{Ran: []string{"prepare"}}, "its prepare script"},
		{facts.Packing{Ran: []string{"build"}, Unbuilt: []string{"lib/index.js"}}, "lib/index.js is not committed"},
		{facts.Packing{Ran: []string{"prepack"}}, ""},
	} {
		if findings := PackingFindings(packingOf(wire.Directory, c.packing)); len(findings) > 0 {
			t.Errorf("a directory gives %+v", findings)
		}
		findings := PackingFindings(packingOf(wire.Git, c.packing))
		if (len(findings) == 0) != (c.says == "") || len(findings) > 0 && (findings[0].Code != report.GitNeedsBuild || !strings.Contains(findings[0].Message, c.says)) {
			t.Errorf("%+v gives %+v, want %q", c.packing, findings, c.says)
		}
	}
}

func TestPackingSummary(t *testing.T) {
	for want, packing := range map[string]facts.Packing{
		"":                                  {},
		", without its scripts":             {GaveUp: &facts.PackFailure{}},
		", after build; with its sibling y": {Ran: []string{"build"}, Siblings: []facts.Sibling{{Name: "y"}}},
		"; with its siblings y, z":          {Siblings: []facts.Sibling{{Name: "y"}, {Name: "z"}}},
	} {
		if got := PackingSummary(packingOf(wire.Directory, packing)); got != "packed x@1.0.0, 2 files"+want {
			t.Errorf("got %q, want it to end in %q", got, want)
		}
	}
}
