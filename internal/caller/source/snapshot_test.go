package source

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

func open(t *testing.T, input, skip string) (wire.Source, Upload) {
	t.Helper()
	s, err := Parse(input, Options{})
	must(t, err)
	told, upload, err := s.Open(skip)
	must(t, err)
	return told, upload
}

// sent returns the files and links that a worker would get.
func sent(t *testing.T, upload Upload) files {
	t.Helper()
	var stream bytes.Buffer
	must(t, upload(&stream))
	got := files{}
	must(t, archive.Each(&stream, func(header *tar.Header, content io.Reader) error {
		text, err := io.ReadAll(content)
		if header.Typeflag != tar.TypeDir {
			got[header.Name] = header.Linkname + string(text)
		}
		return err
	}))
	return got
}

func wantNames(t *testing.T, got files, want string) {
	t.Helper()
	if names := strings.Join(slices.Sorted(maps.Keys(got)), " "); names != want {
		t.Errorf("sent %s\nwant %s", names, want)
	}
}

func TestSnapshot_HoldsNoSecret(t *testing.T) {
	dir := tree(t, files{
		"package.json": plugin, "源 码.js": "", "alias.js": "-> 源 码.js", ".gitignore": ".env\n", ".npmignore": "",
		".git/config": "extraheader = hunter2", "node_modules/a/a.js": "hunter2", ".dsh-testkit/runs/1/log": "hunter2", "output/log": "hunter2",
		"old/report.json": "hunter2", "old/junit.xml": "", "old/report.md": "", ".env": "hunter2", "sub/.netrc": "hunter2",
		"../home/.gitconfig": "[core]\nexcludesfile = ~/ignore\n", "../home/ignore": ".env.local\n", ".env.local": "hunter2",
		"../outside": "hunter2", "up": "-> ../outside", "absolute": "-> " + os.DevNull, "back": "-> ../我的 plugin/package.json", "sub/.npmrc": "-> ../.git/config",
		".npmrc":      "# hunter2\r\n//example.test/:_authToken=hunter2\r\n_auth = hunter2\r\n@s:registry=hunter2\r\nmirror=https://hunter2@example.test\r\nauto-install-peers=true\r\n",
		".yarnrc":     "\"//example.test/:_authToken\" \"hunter2\"\n",
		".yarnrc.yml": "nodeLinker: pnp\nnpmAuthToken: hunter2\nnpmScopes:\n  s: {npmAuthIdent: hunter2}\n",
	})
	_, upload := open(t, dir, filepath.Join(dir, "output"))
	got := sent(t, upload)
	wantNames(t, got, ".gitignore .npmignore .npmrc .yarnrc .yarnrc.yml alias.js package.json sub/.npmrc 源 码.js")
	if strings.Contains(fmt.Sprint(got), "hunter2") || got[".npmrc"] != "auto-install-peers=true\n" || got[".yarnrc.yml"] != "nodeLinker: pnp\n" {
		t.Errorf("sent %q", got)
	}
}

// Each row lists what `npm pack --dry-run` does of these files, which are all git-ignored.
func TestSnapshot_IgnoredFilesGoInAsNpmPacksThem(t *testing.T) {
	const ignored = "README.md bin/run lib/.DS_Store lib/a.js lib/a.map lib/sub/b.js package-lock.json"
	for _, c := range []struct {
		fields, want string
		extra        files
	}{
		{``, "README.md", nil},
		{`, "files": ["lib"]`, "README.md lib/a.js lib/a.map lib/sub/b.js", nil},
		{`, "files": ["./lib/", "!**/*.map"]`, "README.md lib/a.js lib/sub/b.js", nil},
		{`, "files": ["lib/*.js"]`, "README.md lib/a.js", nil},
		{`, "files": ["lib/**/*.js"]`, "README.md lib/a.js lib/sub/b.js", nil},
		{`, "files": ["lib"]`, "README.md lib/a.js lib/a.map", files{"lib/.npmignore": "sub"}},
		{`, "files": ["lib/a.js"]`, "README.md lib/a.js", files{"lib/.gitignore": "*"}},
		{`, "files": [], "main": "lib/a.js", "bin": {"run": "bin/run"}`, "README.md bin/run lib/a.js", nil},
		{``, "README.md bin/run lib/a.js lib/sub/b.js", files{".npmignore": "*.map"}},
	} {
		content := files{"package.json": strings.TrimSuffix(plugin, "}") + c.fields + "}", ".gitignore": "lib/\r\n/bin\r\n*.md\r\n*-lock.json\r\n"}
		maps.Copy(content, c.extra)
		for name := range strings.FieldsSeq(ignored) {
			content[name] = ""
		}
		told, upload := open(t, tree(t, content), "")
		got := sent(t, upload)
		maps.DeleteFunc(got, func(name, _ string) bool { return !slices.Contains(strings.Fields(ignored), name) })
		wantNames(t, got, c.want)
		if !slices.Contains(told.LeftOut, "package-lock.json") {
			t.Errorf("left out %q", told.LeftOut)
		}
	}
}

func TestSnapshot_TrackedFilesAreNotIgnored(t *testing.T) {
	dir := tree(t, files{"package.json": plugin, ".gitignore": "vendor\n.env*\n", "vendor/kept": "", "vendor/local": "", ".env.example": "", ".env": ""})
	git(t, dir, "init")
	git(t, dir, "add --force vendor/kept .env.example")
	_, upload := open(t, dir, "")
	wantNames(t, sent(t, upload), ".env.example .gitignore package.json vendor/kept")
}

func TestSnapshot_Workspaces(t *testing.T) {
	const whole = "p/a/lib/a.js p/a/package.json p/b/package.json package.json"
	for _, c := range []struct {
		root         files
		subdir, want string
	}{
		{files{"js/package.json": `{"workspaces": ["p/*"]}`}, "p/a", whole},
		{files{"js/package.json": `{"workspaces": {"packages": ["./p/**"]}}`}, "p/a", whole},
		{files{"js/package.json": "{}", "js/pnpm-workspace.yaml": "packages: [p/*]"}, "p/a", whole + " pnpm-workspace.yaml"},
		{files{"js/package.json": `{"workspaces": ["p/*", "!p/a"]}`}, ".", "lib/a.js package.json"},
	} {
		maps.Copy(c.root, files{
			".git/HEAD": "", ".gitignore": "lib\n.env\n", "other": "", "js/.env": "", "js/lib/root.js": "", "js/p/a/lib/a.js": "", "js/p/b/lib/b.js": "",
			"js/p/a/package.json": `{"name": "a", "version": "1.0.0", "files": ["lib"]}`, "js/p/b/package.json": `{"files": []}`,
		})
		told, upload := open(t, filepath.Join(tree(t, c.root), "js/p/a"), "")
		if wantNames(t, sent(t, upload), c.want); told.Subdir != c.subdir || told.Prefix != "js/p/a" {
			t.Errorf("told %+v", told)
		}
	}
}

func TestPreflight_RefusesALargeSource(t *testing.T) {
	dir := tree(t, files{"package.json": plugin, "sparse": ""})
	must(t, os.Truncate(filepath.Join(dir, "sparse"), archive.MaxBytes))
	s, err := Parse(dir, Options{})
	must(t, err)
	if err := s.Preflight(); !strings.Contains(fmt.Sprint(err), "limit of 1 GiB") {
		t.Errorf("got %v", err)
	}
}

func TestOpen_LocalGitSendsTheCommit(t *testing.T) {
	dir := tree(t, files{
		"p/package.json": plugin, "p/a.js": "committed", "p/alias": "-> a.js", "up": "-> ../outside", ".npmrc": "_auth=hunter2", ".netrc": "", "node_modules/a": "",
	})
	for _, command := range []string{"init", "add .", "commit -m first"} {
		git(t, dir, command)
	}
	must(t, os.WriteFile(filepath.Join(dir, "p/a.js"), []byte("edited"), 0o600))
	head := git(t, dir, "rev-parse HEAD")
	told, upload := open(t, "git+file://"+dir+"#"+head+"&path:p", "")
	got := sent(t, upload)
	if wantNames(t, got, ".npmrc p/a.js p/alias p/package.json"); got["p/a.js"] != "committed" || got[".npmrc"] != "" || told.Ref != head || told.URL != "" {
		t.Errorf("sent %q as %+v", got, told)
	}
	for fragment, want := range map[string]string{commit: "has no commit", head: "has no package.json"} {
		if _, err := Parse("git+file://"+dir+"#"+fragment, Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestContentDigest_BytesAndNotTimes(t *testing.T) {
	dir := tree(t, files{"package.json": plugin, "a.js": "one"})
	digest := func() string {
		sum, err := ContentDigest(open(t, dir, ""))
		must(t, err)
		return sum
	}
	first := digest()
	must(t, os.Chtimes(filepath.Join(dir, "a.js"), time.Time{}, time.Unix(1, 0)))
	touched := digest()
	must(t, os.WriteFile(filepath.Join(dir, "a.js"), []byte("two"), 0o600))
	if edited := digest(); touched != first || edited == first {
		t.Errorf("first %s, touched %s, edited %s", first, touched, edited)
	}
	failsLate := func(w io.Writer) error { return errors.Join(archive.NewWriter(w).Close(), os.ErrPermission) }
	if _, err := ContentDigest(wire.Source{}, failsLate); !errors.Is(err, os.ErrPermission) {
		t.Errorf("a failed upload gives %v", err)
	}
}
