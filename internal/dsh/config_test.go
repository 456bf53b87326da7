package dsh

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
)

const dumpedConfig = `# == @deepseek-ai/dsh-base, patched by @deepseek-ai/dsh-web-app
- id: hmr
  name: '@deepseek-ai/cordis-plugin-hmr'
  disabled: !!js process.env.A
# == dsh-sample
- id: all
  name: cordis:group
  group: true
  config:
    - name: dsh-sample
`

var twoPatches = &facts.Plugin{Bundle: facts.Bundle{Patches: []string{"first.yml", "second.yml"}}}

func TestReadConfig_GivesEachRowItsBundle(t *testing.T) {
	config := testHost.readConfig(process.Outcome{Stdout: dumpedConfig, Stderr: `dsh: [dsh-sample] patch: entry "sampel" not found` + "\n"}, twoPatches)
	var rows []string
	for _, row := range config.Rows {
		rows = append(rows, row.Key()+" of "+row.Bundle)
	}
	if got := fmt.Sprint(rows); got != "[hmr of @deepseek-ai/dsh-base all of dsh-sample dsh-sample of dsh-sample]" {
		t.Fatalf("got %s", got)
	}
	if want := []facts.IgnoredEntry{{Bundle: "dsh-sample", Reason: `entry "sampel" not found`, ID: "sampel"}}; !reflect.DeepEqual(config.Ignored, want) {
		t.Errorf("got %+v", config.Ignored)
	}
	changed := testHost.readConfig(process.Outcome{Stdout: strings.Replace(dumpedConfig, "env.A", "env.B", 1)}, twoPatches)
	if changed.Rows[0].Digest == config.Rows[0].Digest || changed.Rows[2].Digest != config.Rows[2].Digest {
		t.Errorf("the digests do not follow the settings: %+v", changed.Rows)
	}
}

func TestReadConfig_Failures(t *testing.T) {
	for stderr, want := range map[string]facts.PatchFailure{
		"Error: dsh: failed to parse overlay ~/a/second.yml: YAMLException: bad indentation of a mapping entry (3:13)": {
			Patch: "second.yml", Reason: "bad indentation of a mapping entry", Line: 3,
		},
		"Error: dsh: overlay ~/a/first.yml must be an array": {Patch: "first.yml", Reason: "overlay a/first.yml must be an array"},
		"": {Patch: "first.yml", Reason: "it printed no config"},
	} {
		got := testHost.readConfig(process.Outcome{Status: process.Status{Code: 1}, Stderr: inHome(stderr)}, twoPatches).Failure
		if got == nil || *got != want {
			t.Errorf("%q gives %+v", stderr, got)
		}
	}
}
