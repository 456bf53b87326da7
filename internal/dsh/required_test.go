package dsh

import (
	"fmt"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

func TestRequiredFiles(t *testing.T) {
	const patch = "- insert:\r\n  - name: '@s/a'\r\n  - {id: b, name: \"@s/a/b.js\"}\r\n  # - name: '@s/a/off.js'\r\n  - name: '@s/another'\r\n"
	for fields, want := range map[string]string{
		`"exports": {".": "./a.js", "./b.js": "./lib/b.js", "./client": "./c.js"}`: "[p.yml a.js lib/b.js c.js]",
		`"private": false`: "[p.yml index.js b.js]",
	} {
		m, err := manifest.Parse([]byte(`{"name": "@s/a", "dsh": {"bundle": {"patch": "./p.yml"}, "client": {}}, ` + fields + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(RequiredFiles(m, func(string) []byte { return []byte(patch) })); got != want {
			t.Errorf("%s gives %s, want %s", fields, got, want)
		}
	}
}
