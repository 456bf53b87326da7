package source

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/archive"
)

const (
	plugin = `{"name": "a", "version": "1.0.0"}`
	commit = "0123456789abcdef0123456789abcdef01234567"
)

// files maps a name to its content, or to "-> target" for a link.
type files map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes the files to a new directory, and hides the Git settings of whoever runs the test.
func tree(t *testing.T, content files) string {
	t.Helper()
	dir, err := Real(t.TempDir())
	must(t, err)
	dir = filepath.Join(dir, "我的 plugin")
	t.Setenv("HOME", filepath.Join(dir, "../home"))
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, text := range content {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return dir
}

func git(t *testing.T, dir, command string) string {
	t.Helper()
	cmd := exec.Command("git", strings.Fields("-c user.name=a -c user.email=a@example.test "+command)...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestParse_Forms(t *testing.T) {
	dir := tree(t, files{"package.json": plugin, "b@1.0.0/package.json": plugin, "c/package.json": plugin})
	must(t, archive.WriteTarball(filepath.Join(dir, "a.tgz"), filepath.Join(dir, "c")))
	for input, want := range map[string]string{
		".": "local-directory", "file:c": "local-directory", dir: "local-directory", "b@1.0.0": "local-directory", "a.tgz": "tarball",
		"a@1.0.0-rc.1": "npm a 1.0.0-rc.1", "npm:@s/a@1.0.0": "npm @s/a 1.0.0", "a@^1": "npm a ^1 mutable", "@s/a": "npm @s/a mutable",
		"https://example.test/@s/a.tgz":                         "tarball https://example.test/@s/a.tgz mutable",
		"https://example.test:8443/@s/a.tgz":                    "tarball https://example.test:8443/@s/a.tgz mutable",
		"https://example.test/a.git#main":                       "git https://example.test/a.git main mutable",
		"git+https://example.test/a#" + commit + "&path:../b/c": "git https://example.test/a " + commit + " b/c",
		"o/a#" + commit:    "git https://github.com/o/a.git " + commit,
		"gitlab:o/g/a.git": "git https://gitlab.com/o/g/a.git mutable",
	} {
		s, err := Parse(input, Options{Dir: dir, AllowMutable: true})
		got := strings.Fields(fmt.Sprintln(s.Kind, s.Name, s.Wanted, s.URL, s.Ref, s.Subdir, map[bool]string{true: "mutable"}[s.Mutable]))
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, %v", input, got, err)
		}
		if _, err := Parse(input, Options{Dir: dir}); strings.Contains(fmt.Sprint(err), "--allow-mutable-source") != s.Mutable {
			t.Errorf("%s without the flag gives %v", input, err)
		}
	}
}

func TestParse_Refusals(t *testing.T) {
	dir := tree(t, files{"plugin/index.js": "", "broken/package.json": "{\n,}", "a.tgz": "text"})
	for input, want := range map[string]string{
		"": "is empty", "./plugn": `does not exist (did you mean "plugin"?)`, "plugin": "has no package.json", "broken": "package.json:2: not valid JSON",
		"a.tgz": "not a usable npm tarball", os.DevNull: "neither a directory nor a tarball", "git://example.test/a.git": "only HTTP leaves",
		"git@example.test:o/a.git": "over SSH", "git+ssh://git@example.test/a.git": "over SSH", "git+https://example.test/a#--upload-pack=x": "not a Git ref",
	} {
		if _, err := Parse(input, Options{Dir: dir, AllowMutable: true}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", input, err, want)
		}
	}
}

func TestParse_CredentialsAreNeverEchoed(t *testing.T) {
	for _, input := range []string{
		"https://me:hunter2@example.test/a.tgz", "git+https://hunter2@example.test/a.git#" + commit, "https://example.test/a.tgz?token=hunter2",
		"HTTPS://me:hunter2@example.test/a", " https://me:hunter2@example.test/a", "a@https://me:hunter2@example.test/a", "me:hunter2@example.test/a.git",
		"https://me:hunter2/x@example.test/a", "git+ssh://me:hunter2@example.test/a", "file://me:hunter2@example.test/a",
	} {
		s, err := Parse(input, Options{Dir: t.TempDir(), AllowMutable: true})
		if all := fmt.Sprint(s, err); !strings.Contains(all, "credentials") || strings.Contains(all, "hunter2") {
			t.Errorf("%s gives %s", input, all)
		}
	}
}

func TestParse_AScenarioIsConfined(t *testing.T) {
	dir := tree(t, files{
		"repo/.git/package.json": plugin, "repo/a/package.json": plugin, "repo/b/package.json": plugin, "repo/a/link": "-> ../../loose/a",
		"loose/a/package.json": plugin, "loose/b/package.json": plugin, "loose/notes/c/package.json": plugin, "loose/package.json": plugin,
	})
	for from, inputs := range map[string]map[string]bool{
		"repo/a":  {".": true, "../b": true, "../.git": false, "link": false, "../../loose/b": false, dir + "/loose/b": false, "git+file://" + dir + "/loose#" + commit: false},
		"loose/a": {".": true, "../b": true, "..": false, "../notes/c": false, "../../repo/b": false},
	} {
		for input, allowed := range inputs {
			_, err := Parse(input, Options{Dir: filepath.Join(dir, from), Confined: true})
			if (err == nil) != allowed || !allowed && !strings.Contains(err.Error(), "is outside") {
				t.Errorf("%s from %s: %v", input, from, err)
			}
		}
	}
	if _, err := Parse("../../loose/note", Options{Dir: filepath.Join(dir, "repo/a"), Confined: true}); err == nil || strings.Contains(err.Error(), "notes") {
		t.Errorf("a typo outside the repository gives %v", err)
	}
}
