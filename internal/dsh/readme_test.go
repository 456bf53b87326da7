package dsh

import (
	"testing"

	"github.com/org/dsh-testkit/internal/shared/manifest"
)

func TestGitInstallIn_OnlyThePluginsOwnHead(t *testing.T) {
	m := &manifest.Manifest{Name: "@acme/dsh-ruler", Repository: map[string]any{"url": "git+https://github.com/acme/measures.git"}}
	for line, want := range map[string]string{
		"dsh plugin --profile web add github:acme/dsh-ruler":              "github:acme/dsh-ruler",
		"Run `dsh plugin add \"github:acme/Measures#main\"`.":             "github:acme/Measures#main",
		"dsh plugin add -w git+https://example.com/acme/dsh-ruler.git\r":  "git+https://example.com/acme/dsh-ruler.git",
		"dsh plugin add github:acme/dsh-ruler#v1.0.0":                     "",
		"dsh plugin add github:other/dsh-companion":                       "",
		"dsh plugin add https://github.com/acme/dsh-ruler/releases/a.tgz": "",
		"git clone https://github.com/acme/dsh-ruler":                     "",
	} {
		if got, at := GitInstallIn([]byte("# Install\n"+line+"\n"), m); got != want || want != "" && at != 2 {
			t.Errorf("%s: got %q at line %d", line, got, at)
		}
	}
}
