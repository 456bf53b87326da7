package pack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// outcome sums up what went wrong.
func outcome(p facts.Packing) string {
	var parts []string
	for name, f := range map[string]*facts.PackFailure{"stop": p.Stop, "gave up": p.GaveUp, "despite": p.Prepublish} {
		if f != nil {
			parts = append(parts, strings.Join(strings.Fields(fmt.Sprintln(name+":", f.Sibling, f.Step, f.Lack, strings.Join(f.Lacked, " "))), " "))
		}
	}
	if p.Stale != nil {
		parts = append(parts, "stale: "+p.Stale.File)
	}
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

func TestPack_FollowsTheRelease(t *testing.T) {
	const (
		entry    = "lib/index.js"
		build    = `"scripts": {"build": "tsc"}`
		publish  = `"scripts": {"build": "tsc", "prepublishOnly": "npm test && npm run build"}`
		prepack  = `"scripts": {"build": "tsc", "prepack": "npm run build"}`
		dev      = `"devDependencies": {"a": "^99.0.0", "b": "^99.0.0"}`
		npmLock  = `{"packages": {"node_modules/a": {"version": "99.0.0", "integrity": "x"}, "node_modules/b": {"version": "99.0.1", "integrity": "x"}}}`
		notFound = "npm error 404 Not Found - GET http://gateway.test/a/-/a-99.0.0.tgz - Not found"
		npmCI    = "npm ci --include=dev"
		unlocked = "npm install --include=dev --no-save"
		view     = "; npm view a versions --json"
		frozen   = "pnpm install --frozen-lockfile"
	)
	type effects = map[string]effect
	builds := effects{"npm run build": {writes: entry}}
	buildPrints := func(text string) effects { return effects{"npm run build": {prints: text, removes: "lib"}} }
	for name, c := range map[string]struct {
		tree         files
		request      Request
		effects      effects
		ran, outcome string
	}{
		"committed output is not built": {tree: files{"package.json": plugin(build, dev), entry: ""}, ran: "npm pack"},
		"a missing entry is built":      {tree: files{"package.json": plugin(build)}, effects: builds, ran: "npm run build; npm pack"},
		"so is what the entry imports":  {tree: files{"package.json": plugin(build), entry: "export * from '../dist/a.js'"}, ran: "npm run build; npm pack"},
		"but not for a comment":         {tree: files{"package.json": plugin(build), entry: "// import './a.js'\n/** @type {import('./b.js')} */"}, ran: "npm pack"},
		"a missing folder of files":     {tree: files{"package.json": plugin(build, `"files": ["lib", "dist"]`), entry: ""}, ran: "npm pack; npm run build; npm pack"},
		"but not docs or types":         {tree: files{"package.json": plugin(build, `"files": ["lib/*.js", "LICENSE", "a.d.ts", "!b"]`), entry: ""}, ran: "npm pack"},
		"outdated output is built":      {tree: files{"package.json": plugin(build), entry: ""}, request: Request{Source: wire.Source{OutdatedBuild: true}}, ran: "npm run build; npm pack"},
		"prepublishOnly builds once":    {tree: files{"package.json": plugin(publish)}, effects: effects{"npm run prepublishOnly": {writes: entry}}, ran: "npm run prepublishOnly; npm pack"},
		"a build comes before tests":    {tree: files{"package.json": plugin(`"scripts": {"build": "tsc", "prepublishOnly": "vitest"}`)}, effects: builds, ran: "npm run build; npm run prepublishOnly; npm pack"},
		"a prepare that builds nothing": {tree: files{"package.json": plugin(`"scripts": {"build": "tsc", "prepare": "husky"}`)}, effects: builds, ran: "npm pack; npm run build; npm pack"},
		"none":                          {tree: files{"package.json": plugin(publish)}, request: Request{Build: "none"}, ran: "npm pack"},
		"a script called none":          {tree: files{"package.json": plugin(`"scripts": {"none": "tsc"}`)}, request: Request{Build: "none"}, ran: "npm run none; npm pack"},
		"a named script alone":          {tree: files{"package.json": plugin(publish)}, request: Request{Build: "build"}, ran: "npm run build; npm pack"},
		"an unknown script":             {tree: files{"package.json": plugin()}, request: Request{Build: "make"}, outcome: "stop: find-script"},
		"an old version without it":     {tree: files{"package.json": plugin(build)}, request: Request{Build: "make", BuildIfPresent: true}, ran: "npm run build; npm pack"},
		"UTF-16":                        {tree: files{"package.json": "\xff\xfe{\x00}\x00"}, outcome: "stop: manifest"},

		"failing tests":  {tree: files{"package.json": plugin(publish)}, effects: effects{"npm run prepublishOnly": {prints: "no browser"}, "npm run build": {writes: entry}}, ran: "npm run prepublishOnly; npm run build; npm pack", outcome: "despite: script"},
		"hanging tests":  {tree: files{"package.json": plugin(`"scripts": {"prepublishOnly": "vitest"}`), entry: ""}, effects: effects{"npm run": {err: report.RunTimeout.Errorf("late")}}, ran: "npm run prepublishOnly; npm pack", outcome: "despite: script"},
		"a guard first":  {tree: files{"package.json": plugin(`"scripts": {"prepublishOnly": "guard 'a && b' && tsc"}`)}, effects: effects{"npm run": {prints: "no tag"}, "guard": {writes: entry}}, ran: "npm run prepublishOnly; guard 'a && b' ; tsc; npm pack", outcome: "despite: script"},
		"nothing builds": {tree: files{"package.json": plugin(`"scripts": {"prepublishOnly": "tsc"}`)}, effects: effects{"npm run": {prints: "TS2304"}}, ran: "npm run prepublishOnly; npm pack", outcome: "stop: script"},

		"a broken build":        {tree: files{"package.json": plugin(build)}, effects: buildPrints("TS2304"), ran: "npm run build", outcome: "stop: script"},
		"an undeclared tool":    {tree: files{"package.json": plugin(build)}, effects: buildPrints("sh: 1: tsc: not found"), ran: "npm run build", outcome: "stop: script"},
		"a system program":      {tree: files{"package.json": plugin(build)}, effects: buildPrints("sh: 1: cargo: not found"), ran: "npm run build", outcome: "stop: script program cargo"},
		"a server":              {tree: files{"package.json": plugin(build)}, effects: buildPrints("TypeError: fetch failed"), ran: "npm run build", outcome: "stop: script network"},
		"earlier tags":          {tree: files{"package.json": plugin(build)}, effects: buildPrints("fatal: No names found"), ran: "npm run build", outcome: "stop: script git-history"},
		"another Node":          {tree: files{"package.json": plugin(build, `"engines": {"node": "^22"}`)}, effects: buildPrints("TypeError"), ran: "npm run build; node --version", outcome: "stop: script node 26.1.0"},
		"this Node":             {tree: files{"package.json": plugin(build, `"engines": {"node": ">=22"}`)}, effects: buildPrints("TypeError"), ran: "npm run build; node --version", outcome: "stop: script"},
		"a link that leads out": {tree: files{"package.json": plugin(build, `"devDependencies": {"a": "file:../a"}`)}, effects: buildPrints("TS2307"), ran: unlocked + "; npm run build", outcome: "stop: script files ../a"},
		"a broken prepack":      {tree: files{"package.json": plugin(prepack), entry: ""}, effects: effects{"npm pack": {prints: "TS2304"}}, ran: "npm pack", outcome: "stop: pack"},
		"deleted output comes back": {
			tree: files{"package.json": plugin(publish), entry: ""}, effects: effects{"npm run": {prints: "TS2304", removes: "lib"}},
			ran: "npm run prepublishOnly; npm run build; npm pack", outcome: "gave up: script",
		},

		"missing pins, and output": {tree: files{"package.json": plugin(prepack, dev), "package-lock.json": npmLock, entry: ""}, effects: effects{npmCI: {prints: notFound}}, ran: npmCI + "; npm pack", outcome: "gave up: restore locked-version a@99.0.0 b@99.0.1"},
		"missing pins, no output":  {tree: files{"package.json": plugin(prepack, dev), "package-lock.json": npmLock}, effects: effects{npmCI: {prints: notFound}}, ran: npmCI, outcome: "stop: restore locked-version a@99.0.0 b@99.0.1"},
		"missing pins, a prepack of its own": {
			tree: files{"package.json": plugin(`"scripts": {"prepack": "stamp"}`, dev), "package-lock.json": npmLock, entry: ""}, effects: effects{npmCI: {prints: notFound}},
			ran: npmCI, outcome: "stop: restore locked-version a@99.0.0 b@99.0.1",
		},
		"a range that nothing meets": {tree: files{"package.json": plugin(build, dev)}, effects: effects{unlocked: {prints: "No matching version found for a@^99.0.0."}}, ran: unlocked + view + "; " + unlocked + " --legacy-peer-deps" + view, outcome: "stop: restore declared-version a@^99.0.0"},
		"another package's range":    {tree: files{"package.json": plugin(build, dev)}, effects: effects{unlocked: {prints: "No matching version found for c@2."}}, ran: unlocked + "; " + unlocked + " --legacy-peer-deps", outcome: "stop: restore indirect-version c@2"},
		"a version that a mirror dropped": {
			tree: files{"package.json": plugin(build, `"devDependencies": {"a": "6.0.0"}`)}, effects: effects{unlocked: {prints: "No matching version found for a@6.0.0."}},
			ran: unlocked + view + "; " + unlocked + " --legacy-peer-deps" + view, outcome: "stop: restore indirect-version a@6.0.0",
		},
		"two lockfiles":              {tree: files{"package.json": plugin(build, dev), "package-lock.json": "{}", "pnpm-lock.yaml": ""}, effects: effects{frozen: {prints: "ERR_PNPM_OUTDATED_LOCKFILE"}}, ran: frozen + "; " + npmCI + "; npm run build; npm pack"},
		"a stale lockfile":           {tree: files{"package.json": plugin(build, dev), "pnpm-lock.yaml": ""}, effects: effects{frozen: {prints: "ERR_PNPM_OUTDATED_LOCKFILE"}}, ran: frozen + "; pnpm install --no-frozen-lockfile; pnpm run build; npm pack", outcome: "stale: pnpm-lock.yaml"},
		"another manager's lockfile": {tree: files{"package.json": plugin(build, dev, `"packageManager": "pnpm@9.0.0"`), "package-lock.json": "{}"}, ran: "pnpm install --no-frozen-lockfile; pnpm run build; npm pack", outcome: "stale: package-lock.json"},
		"bundled dependencies":       {tree: files{"package.json": plugin(`"dependencies": {"a": "1"}, "bundledDependencies": true`), entry: ""}, ran: unlocked + "; npm pack"},
		"tools of the folder above": {
			tree: files{"package.json": `{"devDependencies": {"a": "1"}}`, "p/package.json": plugin(build)}, request: Request{Source: wire.Source{Subdir: "p"}},
			effects: buildPrints("Cannot find package 'a'"), ran: "npm run build; " + unlocked + "; npm run build", outcome: "stop: script",
		},
		"the workspace's build": {
			tree: files{"package.json": `{"workspaces": ["p"], ` + build + `}`, "p/package.json": plugin()}, request: Request{Source: wire.Source{Subdir: "p"}},
			effects: effects{"npm run build": {writes: "p/" + entry}}, ran: unlocked + "; npm run build; npm pack",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pkg, runner, err := packWith(t, c.tree, c.request, c.effects)
			check(t, err)
			if ran, got := strings.Join(runner.ran, "; "), outcome(pkg.Packing); ran != c.ran || got != c.outcome {
				t.Errorf("ran %q with the outcome %q\nwant %q and %q", ran, got, c.ran, c.outcome)
			}
			if (pkg.Tarball == "") != (pkg.Packing.Stop != nil) || pkg.Packing.GaveUp != nil && !pkg.Packed[entry] {
				t.Errorf("the tarball %q holds %v", pkg.Tarball, pkg.Packed)
			}
		})
	}
}

func TestPack_Siblings(t *testing.T) {
	member := func(name, fields string) string {
		return fmt.Sprintf(`{"name": %q, "version": "1.2.0"%s}`, name, fields)
	}
	pkg, runner, err := packWith(t, files{
		"pnpm-workspace.yaml": "packages: ['p/*']",
		"pnpm-lock.yaml":      "packages:\r\n  '@s/c@2.0.0':\r\n    resolution: {integrity: x}\r\n  dev@1.0.0:\r\n    resolution: {integrity: x}\r\n",
		"p/x/package.json":    plugin(`"dependencies": {"a": "workspace:*", "old": "^0.1.0", "secret": "workspace:*"}`), "p/x/lib/index.js": "",
		"p/a/package.json":      member("a", `, "dependencies": {"b": "^1.0.0", "x": "workspace:*"}`),
		"p/b/package.json":      member("b", `, "main": "b.js", "scripts": {"build": "tsc"}, "dependencies": {"@s/c": "2"}`),
		"p/old/package.json":    member("old", ""),
		"p/secret/package.json": member("secret", `, "private": true`),
	}, Request{Source: wire.Source{Subdir: "p/x"}}, map[string]effect{"pnpm run build": {writes: "b.js"}})
	check(t, err)
	var names []string
	for _, sibling := range pkg.Packing.Siblings {
		names = append(names, sibling.Name)
	}
	const want = "[b a] map[@s/c:[2.0.0]] [] [pnpm install --frozen-lockfile pnpm run build npm pack pnpm pack pnpm pack]"
	if got := fmt.Sprint(names, pkg.Packing.Locked, pkg.Packing.Ran, runner.ran); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestPack_AsksForALayer(t *testing.T) {
	tree := files{"package.json": plugin(`"scripts": {"prepublishOnly": "stamp"}`), "lib/index.js": ""}
	for want, does := range map[wire.Layer]effect{
		wire.GitLayer:  {writes: "../bin/git-wanted"}, // as the stand-in for git does, while the script succeeds
		wire.Toolchain: {prints: "/bin/sh: 1: make: not found"},
	} {
		pkg, _, err := packWith(t, tree, Request{}, map[string]effect{"npm run": does}, wire.GitLayer, wire.Toolchain)
		if err != nil || pkg.Packing.Needs != want || pkg.Packing.Stop == nil {
			t.Errorf("got %+v and %v, want a stop for %s", pkg.Packing, err, want)
		}
	}
}

func TestPack_ReturnsTheRunnersError(t *testing.T) {
	down := errors.New("the registry is down")
	pkg, _, err := packWith(t, files{"package.json": plugin(`"scripts": {"prepublishOnly": "a"}`)}, Request{}, map[string]effect{"npm": {err: down}})
	if pkg == nil || pkg.Packing.Stop != nil || !errors.Is(err, down) {
		t.Errorf("got %+v and %v", pkg, err)
	}
}

func TestPack_CorepackNeedsNoSignatures(t *testing.T) {
	_, runner, err := packWith(t, files{"package.json": plugin()}, Request{}, nil)
	if err != nil || !slices.Contains(runner.env, "COREPACK_INTEGRITY_KEYS=0") {
		t.Errorf("got %q and %v", runner.env, err)
	}
}
