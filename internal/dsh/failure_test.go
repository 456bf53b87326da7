package dsh

import (
	"reflect"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
)

var testHost = &Host{Home: "/my home", Profile: "headless"}

// inHome writes out ~ as the folder that plugins are installed in.
func inHome(text string) string { return strings.ReplaceAll(text, "~", testHost.InstallDir()) }

func TestFailureOf_KnowsTheWordingsOfTheHostAndOfNode(t *testing.T) {
	type cause = facts.Cause
	for message, want := range map[string]cause{
		`duplicate loader entry id: timer`:                                                                {Kind: facts.NameTaken, Name: "timer", Of: "row"},
		`service "sessions" has been registered at <SessionStore>`:                                        {Kind: facts.NameTaken, Name: "sessions", Of: "service"},
		`webserver: duplicate exact route "/memes"`:                                                       {Kind: facts.NameTaken, Name: "/memes", Of: "route"},
		`tool "greet" is already registered (for a per-agent variant, register through that agent's ctx)`: {Kind: facts.NameTaken, Name: "greet", Of: "tool"},
		"dsh: 1 entry did not activate\na: pending (waiting for services: webServer, notes)": {
			Kind: facts.ServicePending, Pending: []facts.LiveRow{{ID: "a", Name: "a", WaitsFor: []string{"webServer", "notes"}, NeedsWeb: true}},
		},
		`Cannot find module '~/a/helper.js' imported from ~/a/index.js`:                        {Kind: facts.ImportMissing, Name: "a/helper.js", File: "a/helper.js", Importer: "a/index.js"},
		"Cannot find module './helper'\nRequire stack:\n- ~/a/lib/x.cjs":                       {Kind: facts.ImportMissing, Name: "./helper", File: "a/lib/helper.js", Importer: "a/lib/x.cjs"},
		`Cannot find package '@b/c' imported from ~/a/index.js`:                                {Kind: facts.PackageMissing, Name: "@b/c", Of: "@b/c", Importer: "a/index.js"},
		`Cannot find package '@deepseek-ai/dsh-x' imported from ~/a/i.js`:                      {Kind: facts.PackageMissing, Name: "@deepseek-ai/dsh-x", Of: "@deepseek-ai/dsh-x", Importer: "a/i.js", InHost: true},
		`Cannot find package 'old' imported from /my home/profiles/headless/`:                  {Kind: facts.RowModuleMissing, Name: "old"},
		`Cannot find module '/opt/a.js' imported from /opt/b.js`:                               {},
		`ENOENT: no such file or directory, open '~/a/data.json'`:                              {Kind: facts.AssetMissing, File: "a/data.json"},
		`No "exports" main defined in ~/@b/c/package.json`:                                     {Kind: facts.SubpathMissing, Name: ".", Of: "@b/c"},
		`The requested module '@deepseek-ai/dsh-tools' does not provide an export named 'old'`: {Kind: facts.ExportMissing, Name: "old", Of: "@deepseek-ai/dsh-tools", InHost: true},
		`cannot get property "tools" without inject`:                                           {Kind: facts.NotInjected, Name: "tools"},
		`ctx.tools.registerAll is not a function`:                                              {Kind: facts.MethodMissing, Name: "ctx.tools.registerAll"},
		`libvips.so.42: cannot open shared object file: No such file or directory`:             {Kind: facts.LibraryMissing, Name: "libvips.so.42"},
		`invalid plugin, expect function or object with an "apply" method, received object`:    {Kind: facts.NoPluginExported},
		`the session contains event type "report/made" (seq 44) unknown to this harness`:       {Kind: facts.EventUnknown, Name: "report/made"},
		`list.map is not a function`:                                                           {Kind: facts.EngineError, Name: "map"},
		`no notes`:                                                                             {},
	} {
		if got := testHost.failureOf(thrown{Message: inHome(message)}).Cause; !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", message, got, want)
		}
	}
}

func TestDecode_GivesTheRowTheFramesAndAMessageThatRepeats(t *testing.T) {
	var got facts.Failure
	err := testHost.decode([]byte(inHome(`{
		"name": "TypeError", "message": "session \"session-74029f3c-2577-4413-b396-d4d13ea2117b\" lacks ~/a/x (raw log: /tmp/1)",
		"wrappers": ["failed to apply loader entry include (cordis:include): x", "failed to apply loader entry notes (a): x"],
		"stack": "at f (file:///my%20home/profiles/headless/node_modules/@b/c/%E4%B8%96.js:3:17)\nat /opt/host.js:1:1\nat g (~/a/index.cjs:9:2)"
	}`)), &got)
	want := facts.Failure{
		Name: "TypeError", Message: "the session lacks a/x", Row: "notes", HasStack: true, Wrapped: true,
		Frames: []facts.Frame{{Path: "@b/c/世.js", Line: 3, Column: 17}, {Path: "a/index.cjs", Line: 9, Column: 2}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
