package scenario

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const header = "schemaVersion: 1\n"

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func mustLoad(t *testing.T, text string) *File {
	t.Helper()
	file, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func everyKey(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("testdata/every-key.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func asJSON(value any) string {
	text, _ := json.Marshal(value, jsontext.WithIndent("\t"), json.Deterministic(true))
	return string(text)
}

func TestLoad_EveryKey(t *testing.T) {
	file := mustLoad(t, everyKey(t))
	for field, value := range reflect.ValueOf(file.Scenario).Fields() {
		if value.IsZero() {
			t.Errorf("%s is not set", field.Name)
		}
	}
	if got := file.SwitchedOff(); !slices.Equal(got, []string{"checks.toggle", "observers.network", "skip: delete_all"}) {
		t.Errorf("switched off: %q", got)
	}
	want := []string{
		"allow.residue: dsh-home/my-plugin/**", "allow.network: *.example.test", "allow.builds: native-addon",
		`allow.findings: toggle.leak matching "route" (known)`,
	}
	if got := file.Allowed(); !slices.Equal(got, want) {
		t.Errorf("allowed: %q", got)
	}
	if got := file.Lines.Of("exercise.0.expect.absent"); got != 19 {
		t.Errorf("an absent key is on line %d, want its parent's 19", got)
	}
}

func TestLoad_AsEditorsSaveIt(t *testing.T) {
	text := everyKey(t)
	want := asJSON(mustLoad(t, text).Scenario)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, variant := range map[string]string{
		"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": utf16, "markers": "%YAML 1.2\n---\n" + text + "---\n",
		"JSON": want, "JSON with escaped slashes": strings.ReplaceAll(want, "/", `\/`),
	} {
		t.Run(name, func(t *testing.T) {
			if got := asJSON(mustLoad(t, variant).Scenario); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestLoad_Defaults(t *testing.T) {
	for _, text := range []string{header, header + "expect:\n  # tools: [a]\nexercise:\nallow:\n  residue:\nenv:\n"} {
		if got := mustLoad(t, text).Scenario; !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
	if s := Default(); s.Profile != "web" || s.Timeouts != (Timeouts{300_000, 30_000, 30_000, 600_000}) || len(s.SwitchedOff()) > 0 {
		t.Errorf("the default is %+v", s)
	}
	s := mustLoad(t, header+"timeouts: {installMs: 900000}\nhttp: {routes: [{id: a, path: /}]}\nbrowser: {smoke: {kind: turn-status-text, expectedText: a}}")
	if route := s.HTTP.Routes[0]; s.Timeouts.Overall != 960_000 || route.Method != http.MethodGet || route.Expect.Status != 200 || s.Browser.Smoke.Timeout != 5000 {
		t.Errorf("got %s", asJSON(s.Scenario))
	}
}

func TestLoad_ValuesAsInYAML12(t *testing.T) {
	for written, want := range map[string]any{
		"off": "off", "no": "no", "010": 10.0, "09": 9.0, "0x10": 16.0, "0": 0.0, "2024_01": "2024_01", "2024-01-02": "2024-01-02", "null": nil,
		"{<<: {a: 1, b: 1}, b: 2}": map[string]any{"a": 1.0, "b": 2.0},
	} {
		got := mustLoad(t, header+"exercise: [{tool: t, expect: {value: "+written+"}}]").Exercise[0].Expect.Value
		if !got.Set || !reflect.DeepEqual(got.Data, want) {
			t.Errorf("%s gives %#v, want %#v", written, got, want)
		}
	}
	if got := mustLoad(t, `{"schemaVersion": 1, "name": "\ud83d\ude00 \u4e16 \\/"}`).Name; got != `😀 世 \/` {
		t.Errorf("JSON's escapes give %q", got)
	}
}

func TestLoad_Refusals(t *testing.T) {
	for text, want := range map[string]string{
		"expect:\n  tool: [a]":                        `:3: unknown key "expect.tool"; did you mean "tools"?`,
		"exercise:\n- tool: a\n  args: {}":            `:4: unknown key "exercise.0.args"; did you mean "arguments"?`,
		"observers:\n  ports: requird":                `:3: observers.ports cannot be "requird"; did you mean "required"?`,
		"sandbox:\n- landlock\n- bwarp":               `:4: sandbox.1 cannot be "bwarp"; did you mean "bwrap"?`,
		"sandbox: [bwrap, bwrap]":                     `:2: sandbox has the same value as entry 1 and entry 2`,
		"timeouts:\n  bootMs: 30":                     `:3: timeouts.bootMs is 30, and must be at least 1000`,
		"timeouts:\n  bootMs: 30s":                    `:3: timeouts.bootMs is "30s", and must be a whole number`,
		"env:\n  PORT: 80":                            `:3: env.PORT is "80", and must be text; put it in quotes`,
		"expect:\n  tools: greet":                     `:3: expect.tools is "greet", and must be a list`,
		"dsh:\n  version: [latest, ^0.1.0]":           `:3: dsh.version.1 is "^0.1.0", and must be an exact version`,
		"exercise:\n- arguments: {}":                  `:3: exercise.0 needs the key tool`,
		"checks:\n  toggle: false":                    `:3: checks.toggle cannot be false, since it is no switch of true or false; write off`,
		"observers:\n  ports: on":                     `:3: observers.ports cannot be on, since it is no switch of true or false; write preferred`,
		"checks:\n  turn: Off":                        `:3: checks.turn cannot be Off, since it is no switch of true or false; write off`,
		"expect:\n  boot: false":                      `:3: expect.boot cannot be false, since it is no switch of true or false; write failure`,
		"subject:\n  build: false":                    `:3: subject.build cannot be false, since it is no switch of true or false; write none`,
		"browser: false":                              `:2: browser cannot be false, since it is no switch of true or false; write checks: {browser: off}`,
		"node: [24, 20]":                              `:2: node.1 is 20, and must be one of 26, 24, 22`,
		"node: 24.x":                                  `:2: node is "24.x", and must be a whole number`,
		"expect:\n  rows: []\n tools: []":             `:4: not valid YAML: did not find expected key while parsing a block mapping that starts on line 1`,
		"name: a\nname: b":                            `:3: the key "name" is already set on line 2`,
		"config:\n  a: {{name}}":                      `:3: a key must be plain text`,
		"config:\n  a: !!js x":                        `:3: the tag !!js is not supported`,
		"config:\n  a: .inf":                          `:3: .inf has no JSON form`,
		"with:\n- @scope/a":                           `:3: not valid YAML`,
		"expect\uff1a\n  rows: []":                    `:2: this line has U+FF1A`,
		"expect:\n\u00a0\u00a0rows: []":               `:3: this line has U+00A0`,
		"name:\u00a0a":                                `:2: this line has U+00A0`,
		"name: caf\xe9":                               `:2: this line is not UTF-8`,
		"---\nname: b":                                `:2: a second YAML document`,
		"allow:\n  residue: [dsh_home/a]":             `:3: the glob "dsh_home/a" starts with "dsh_home"; did you mean "dsh-home"?`,
		"allow:\n  residue: [home/../a]":              `:3: "home/../a" is not a valid glob`,
		"allow:\n  network: ['https://example.test']": `:3: "https://example.test" is not a public host name`,
		"allow:\n  network: ['*']":                    `:3: "*" is not a public host name`,
		"http:\n  routes:\n  - {id: a, path: /}\n  - {id: a, path: /}": `:5: another route already has the id "a"`,
		"http:\n  routes: [{id: a, path: /100%}]":                      `:3: "/100%" is not a valid path`,
		"http:\n  routes: [{id: a, path: /, headers: {a b: c}}]":       `:3: "a b" is not a valid header`,
		"browser: {expect: [{text: a}]}\nchecks: {browser: off}":       `:2: browser has expectations, but checks.browser is off`,
	} {
		if _, err := load(t, header+text); err == nil || !strings.Contains(err.Error(), "s.yaml"+want) {
			t.Errorf("%q gives %v\nwant %s", text, err, want)
		}
	}
}

func TestLoad_Limits(t *testing.T) {
	aliases := "config:\n  a0: &a0 [x, x]\n"
	for i := 1; i < 25; i++ {
		aliases += fmt.Sprintf("  a%d: &a%d [*a%[3]d, *a%[3]d, *a%[3]d]\n", i, i, i-1)
	}
	for name, c := range map[string]struct{ text, want string }{
		"empty":       {"# nothing\n", "the file is empty"},
		"size":        {header + strings.Repeat("#", MaxBytes), "the limit is 1024 KiB"},
		"nesting":     {header + "config: {a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}", "nested more than 64 deep"},
		"alias cycle": {header + "config: &a {a: *a}", "nested more than 64 deep"},
		"expansion":   {header + aliases, "use fewer aliases"},
	} {
		if _, err := load(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestLoad_OwnedVariables(t *testing.T) {
	for name, owned := range map[string]bool{
		"PATH": true, "DSH_HOME": true, "DSH_TESTKIT_CANARY": true, "NODE_OPTIONS": true, "https_proxy": true, "LD_PRELOAD": true,
		"pnpm_config_registry": true, "NODE_ENV": false, "MY_PATH": false, "HOMEPAGE": false,
	} {
		_, err := load(t, header+"env:\n  "+name+": x")
		if (err != nil) != owned || owned && !strings.Contains(err.Error(), ":3: env cannot set "+name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckFlag_NamesTheFlag(t *testing.T) {
	if err := CheckFlag("--dsh", "dsh.version", "latest"); err != nil {
		t.Error(err)
	}
	if err := CheckFlag("--sandbox", "sandbox", []any{"bwarp"}); err == nil || !strings.HasPrefix(err.Error(), `--sandbox cannot be "bwarp"`) {
		t.Errorf("got %v", err)
	}
}

func TestAllowsHost_WholeLabelsOnly(t *testing.T) {
	for host, want := range map[string]bool{
		"API.example.test.": true, "a.b.cdn.test": true, "cdn.test": false, "notcdn.test": false, "x.api.example.test": false,
	} {
		if got := AllowsHost([]string{"api.example.test", "*.cdn.test"}, host); got != want {
			t.Errorf("%s: %v", host, got)
		}
	}
}
