package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
)

func dies(cause facts.Cause, after ...replay.Step) []replay.Step {
	return saw(judge.Boot, facts.Boot{Ending: &facts.Ending{Code: 1, Fatal: []facts.Failure{{Message: "boom", Row: "row", Cause: cause}}}}, after...)
}

func TestBoot_ExplainsEachCause(t *testing.T) {
	missing := func(file, importer string) facts.Cause {
		return facts.Cause{Kind: facts.ImportMissing, File: file, Importer: importer}
	}
	lodash := facts.Cause{Kind: facts.PackageMissing, Name: "lodash/get", Of: "lodash", Importer: "sample/index.js"}
	hosts := replay.Saw(judge.Boot, facts.Boot{Inventory: &facts.Inventory{Services: []facts.Service{{Name: "tools"}}}}).By(facts.Control)
	play(t, map[string]rule{
		"client not packed":  {dies(facts.Cause{Kind: facts.ClientMissing}), report.FileNotPacked, "client.js", func(s *replay.Script) { s.Plugin.Bundle.Client = "client.js" }},
		"asset not packed":   {dies(facts.Cause{Kind: facts.AssetMissing, File: "sample/a.txt"}), report.FileNotPacked, "List what to publish", func(s *replay.Script) { s.Files["a.txt"] = "a" }},
		"wrong letter case":  {dies(missing("sample/Index.js", "sample/lib/a.js")), report.FileNotPacked, "imports ../Index.js, which is not in the tarball.\nThe tarball has index.js", nil},
		"a library's import": {dies(missing("lodash/a.js", "lodash/index.js")), report.BootFailed, "boom", nil},
		"unlisted package":   {dies(lodash), report.DependencyUndeclared, "Add lodash to `dependencies`", nil},
		"absent peer":        {dies(lodash), report.DependencyUndeclared, "a peer", func(s *replay.Script) { s.Plugin.PeerDependencies = map[string]string{"lodash": "*"} }},
		"the host's package": {dies(facts.Cause{Kind: facts.PackageMissing, Name: "host-ui", Importer: "sample/index.js", InHost: true}), report.APIMissing, "host-ui", nil},
		"relative row":       {dies(facts.Cause{Kind: facts.RowModuleMissing, Name: "./a.js"}), report.RowModuleUnknown, "name: 'sample/a.js'", nil},
		"own subpath":        {dies(facts.Cause{Kind: facts.SubpathMissing, Name: "./a", Of: "sample"}), report.RowModuleUnknown, `Add "./a" to`, nil},
		"another's subpath":  {dies(facts.Cause{Kind: facts.SubpathMissing, Name: "./a", Of: "lodash"}), report.APIMissing, `"./a" of lodash`, nil},
		"a library's export": {dies(facts.Cause{Kind: facts.ExportMissing, Name: "get", Of: "lodash"}), report.BootFailed, "CommonJS", nil},
		"method":             {dies(facts.Cause{Kind: facts.MethodMissing, Name: "ctx.tools.add"}), report.APIMissing, "ctx.tools.add", nil},
		"misspelt service":   {dies(facts.Cause{Kind: facts.NotInjected, Name: "tool"}, hosts), report.APIMissing, `Did you mean "tools"?`, nil},
		"no plugin exported": {dies(facts.Cause{Kind: facts.NoPluginExported}), report.BootFailed, "exports no plugin", nil},
		"system library":     {dies(facts.Cause{Kind: facts.LibraryMissing, Name: "libvips.so"}), report.ContainerUnfit, "libvips.so", nil},
		"row twice":          {dies(facts.Cause{Kind: facts.NameTaken, Name: "row", Of: "row"}), report.NameTaken, `inserts the row "row" twice`, nil},
		"tool twice":         {dies(facts.Cause{Kind: facts.NameTaken, Name: "a", Of: "tool", Claims: []facts.Origin{ownLine, ownLine}}), report.NameTaken, `the tool "a" twice`, nil},
		"an unlisted kind":   {dies(facts.Cause{Kind: facts.NameTaken, Name: "a", Of: "skill"}), report.NameTaken, "belongs to the host", nil},
	})
}

func TestBoot(t *testing.T) {
	stalled := func(failures ...facts.Failure) facts.LiveRow {
		return facts.LiveRow{ID: "row", Name: "sample", State: "failed", Failures: failures}
	}
	hostRow := facts.LiveRow{ID: "llm", State: facts.Active}
	control := replay.Saw(judge.Boot, facts.Boot{Inventory: holding(hostRow)}).By(facts.Control)
	play(t, map[string]rule{
		"blocked loop":      {saw(judge.Boot, facts.Boot{TimedOut: true}), report.BootTimeout, "does not answer", nil},
		"slow host":         {saw(judge.Boot, facts.Boot{TimedOut: true, Inventory: holding()}), report.BootTimeout, "not ready after 30s.", nil},
		"no inventory":      {saw(judge.Boot, facts.Boot{Refusal: boom}), report.BootFailed, "cannot list its rows and services: boom", nil},
		"last words":        {saw(judge.Boot, facts.Boot{Ending: &facts.Ending{Code: 2, LastWords: "bye"}}), report.BootFailed, "status 2 after printing: bye", nil},
		"silent exit":       {saw(judge.Boot, facts.Boot{Ending: &facts.Ending{Code: 2}}), report.BootFailed, "status 2.", nil},
		"up without a row":  {saw(judge.Boot, facts.Boot{Inventory: holding(stalled(boom...))}, assembled), report.BootFailed, "did not become active: boom", nil},
		"row never loaded":  {saw(judge.Boot, facts.Boot{Inventory: holding()}, assembled), report.BootFailed, "no error was given", nil},
		"row with a cause":  {saw(judge.Boot, facts.Boot{Inventory: holding(stalled(facts.Failure{Cause: facts.Cause{Kind: facts.ConfigRefused}}))}, assembled), report.ConfigInvalid, "refused", nil},
		"host's row stalls": {saw(judge.Boot, facts.Boot{Inventory: holding(facts.LiveRow{ID: "llm", WaitsFor: []string{"keys"}})}, control), report.ServiceMissing, `"keys"`, nil},
		"row stops later":   {saw(judge.Settled, facts.Listing{Inventory: holding(stalled(boom...))}, assembled), report.BootFailed, "index.js:3", nil},

		"reboot hangs":         {saw(judge.Reboot, facts.Boot{TimedOut: true}), report.RebootFailed, "not ready", nil},
		"reboot stalls":        {saw(judge.Reboot, facts.Boot{Inventory: holding(facts.LiveRow{ID: "llm"})}, control), report.RebootFailed, "active: llm", nil},
		"reboot stalls anyway": {saw(judge.Reboot, facts.Boot{Inventory: holding(facts.LiveRow{ID: "llm"})}, replay.Saw(judge.Boot, facts.Boot{Inventory: holding(facts.LiveRow{ID: "llm"})}).By(facts.Control)), "", "", nil},
	})
}

func TestPeerRange_ExplainsAHostThatPassesThePluginOver(t *testing.T) {
	for did, steps := range map[string][]replay.Step{
		"refuses to install":        saw(judge.Install, []facts.Install{{Failure: &facts.InstallFailure{HostRefused: true}}}),
		"left the plugin's rows":    saw(judge.Assemble, facts.Config{}),
		"disabled the plugin's row": saw(judge.Boot, facts.Boot{Inventory: holding(facts.LiveRow{ID: "row", Disabled: true})}, assembled),
	} {
		s := replay.NewScript("sample").Then(steps...)
		excludesHost(s)
		o := s.Play(t).Is(report.Failed)
		o.Findings = o.Findings[:1] // the warning follows
		o.Has(report.BundleSkipped, did)
	}
	play(t, map[string]rule{"a host that runs it": {nil, report.PeerExcludesHost, "excludes DSH 0.1.0", excludesHost}})
}
