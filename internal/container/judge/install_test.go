package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestInstall(t *testing.T) {
	fails := func(failure facts.InstallFailure) []replay.Step {
		return saw(judge.Install, []facts.Install{{Failure: &failure, Output: "it broke"}})
	}
	lacks := func(absent facts.MissingPackage) []replay.Step {
		return fails(facts.InstallFailure{Missing: []facts.MissingPackage{absent}})
	}
	depends := func(s *replay.Script) { s.Plugin.Dependencies = map[string]string{"a": "2.0.0"} }
	stops := func(step facts.PackStep) func(*replay.Script) {
		return func(s *replay.Script) { s.Plugin.Packing.Stop = &facts.PackFailure{Step: step, Output: "it broke"} }
	}
	play(t, map[string]rule{
		"no source":                          {nil, report.SourceUnavailable, "it broke", stops(facts.FetchSource)},
		"bad tarball":                        {nil, report.TarballInvalid, "it broke", stops(facts.InspectTarball)},
		"patch not packed":                   {nil, report.FileNotPacked, "dsh.bundle.patch names other.yml", func(s *replay.Script) { s.Plugin.Bundle.Patches = []string{"other.yml"} }},
		"another package as the old version": {[]replay.Step{replay.Packed(facts.OldVersion, replay.NewPlugin("other"))}, report.UpdateMismatch, "another package", nil},
		"its own companion":                  {[]replay.Step{replay.Packed(facts.Companions, replay.NewPlugin("sample"))}, report.CompanionBroken, "under test itself", nil},
		"not listed":                         {saw(judge.Install, []facts.Install{{}}), report.InstallFailed, "did not add it", nil},
		"unknown failure":                    {fails(facts.InstallFailure{Reason: "no"}), report.InstallFailed, "it broke", nil},
		"byte-order mark":                    {fails(facts.InstallFailure{}), report.ManifestInvalid, "byte-order mark", func(s *replay.Script) { s.Plugin.ManifestHasMark = true }},
		"another system":                     {fails(facts.InstallFailure{WrongPlatform: true}), report.ContainerUnfit, "`os`", nil},
		"never published":                    {lacks(facts.MissingPackage{Name: "a", Version: "2.0.0"}), report.DependencyNotFound, "a@2.0.0", depends},
		"dropped by a mirror":                {lacks(facts.MissingPackage{Name: "a", Superseded: true}), report.RegistryUnavailable, "not the plugin's fault", depends},
		"no tarball":                         {lacks(facts.MissingPackage{Name: "a", Listed: true}), report.RegistryUnavailable, "not the plugin's fault", depends},
		"another's dependency":               {lacks(facts.MissingPackage{Name: "b"}), report.RegistryUnavailable, "not the plugin's fault", depends},
		"update keeps the old":               {[]replay.Step{replay.Saw(judge.Install, []facts.Install{{Listed: true, Version: "0.9.0"}}).In(report.Update)}, report.UpdateMismatch, `"0.9.0"`, nil},
		"removal fails":                      {saw(judge.Removal, facts.Removal{Failure: "busy"}), report.UninstallFailed, "busy", nil},
		"removal does nothing":               {saw(judge.Removal, facts.Removal{StillListed: true}), report.UninstallFailed, "still among", nil},
	})
}

func TestAssemble(t *testing.T) {
	refused := func(failure facts.PatchFailure) []replay.Step {
		return saw(judge.Assemble, facts.Config{Failure: &failure})
	}
	ignored := facts.Config{Rows: []facts.ConfigRow{{ID: "sample"}}, Ignored: []facts.IgnoredEntry{{Bundle: "sample", ID: "sampel", Reason: "not found"}}}
	play(t, map[string]rule{
		"list of patches":  {refused(facts.PatchFailure{ListRefused: true}), report.PatchInvalid, "only one path", nil},
		"no line":          {refused(facts.PatchFailure{Patch: "patch.yml", Reason: "no array"}), report.PatchInvalid, "patch.yml:1", nil},
		"bad YAML":         {refused(facts.PatchFailure{Patch: "patch.yml", Line: 4}), report.PatchInvalid, "patch.yml:4", nil},
		"empty":            {saw(judge.Assemble, facts.Config{}), report.PatchEmpty, "does nothing", nil},
		"misspelt row":     {saw(judge.Assemble, ignored), report.PatchIgnored, `Did you mean the row "sample"?`, nil},
		"config of no row": {[]replay.Step{assembled}, report.ExpectationUnmet, `Did you mean "row"?`, func(s *replay.Script) { s.Scenario.Config = map[string]any{"rwo": nil} }},
	})
}
