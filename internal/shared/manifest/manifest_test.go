package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) *Manifest {
	t.Helper()
	m, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCheckPackable_NamesLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "@scope/_a", "version": "1.0.0-rc.1", "files": "lib", "dsh": 3}`: "<nil>",
		"{\n\"name\": \"a\",\n}":                        "package.json:2: not valid JSON",
		"{\n\"name\": \"a b\", \"version\": \"1.0.0\"}": `package.json:2: the name "a b"`,
		"{\"name\": \"a\",\n\"version\": \"one\"}":      `package.json:2: the version "one"`,
		"{\"name\": \"a\",\n\"version\": 1.0}":          `package.json:2: it needs a "version"`,
		"[]":                                            `package.json:1: it needs a "name"`,
	} {
		m, err := Parse([]byte(text))
		if err == nil {
			err = m.CheckPackable()
		}
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
}

func TestLineOf_FollowsTheStructure(t *testing.T) {
	m := mustParse(t, `{
		"author": {"name": "name"},
		"scripts": {"version": "x", "test": "build"},
		"name": "a",
		"build": {},
		"dsh": {"bundle":
			{"patch": "p.yml"}},
		"version": "1.0.0"}`)
	for keys, want := range map[string]int{"name": 4, "version": 8, "dsh patch": 7, "scripts test": 3, "scripts build": 0, "name build": 0, "patch": 0} {
		if got := m.LineOf(strings.Fields(keys)...); got != want {
			t.Errorf("%s is on line %d, want %d", keys, got, want)
		}
	}
}

func TestExport_Forms(t *testing.T) {
	for text, want := range map[string][2]string{
		`{}`:                     {"index.js", ""},
		`{"main": "./lib/a.js"}`: {"lib/a.js", ""},
		`{"exports": "./a.js"}`:  {"a.js", ""},
		`{"exports": {"types": "./a.d.ts", "import": "./a.js"}}`:                   {"a.js", ""},
		`{"exports": {".": {"node": {"import": "./a.js"}}, "./client": "./c.js"}}`: {"a.js", "c.js"},
	} {
		if m := mustParse(t, text); [2]string{m.Export("."), m.Export("./client")} != want {
			t.Errorf("%s gives %q and %q", text, m.Export("."), m.Export("./client"))
		}
	}
}

func TestParse_AsUsersSaveIt(t *testing.T) {
	m := mustParse(t, "\uFEFF{\r\n\"Main\": \"a\", \"name\": \"a\", \"name\": \"b\", \"scripts\": {\"//\": [\"note\"], \"build\": \"tsc\"}}")
	if m.Main != "" || m.Name != "b" || m.Scripts["build"] != "tsc" {
		t.Errorf("got %+v", m)
	}
	for _, text := range []string{"\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}", "{\x00}\x00"} {
		if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), "UTF-16") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestBuilds_FollowsScriptsByName(t *testing.T) {
	for prepack, want := range map[string]bool{
		"pnpm --silent run check": true, "yarn build": true, "tsc": true, "npm run build:docs": false, "node build.js": false, "rm -r build": false,
	} {
		m := mustParse(t, fmt.Sprintf(`{"scripts": {"prepack": %q, "check": "npm test && npm run build", "build": "tsc", "build:docs": "typedoc"}}`, prepack))
		if m.Builds("prepack") != want {
			t.Errorf("%s gives %t", prepack, !want)
		}
	}
}
