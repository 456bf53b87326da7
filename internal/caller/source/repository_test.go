package source

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

const scripted = `{"name": "a", "version": "1.0.0", "main": "lib/a.js", "scripts": {"prepack": "npm run stamp", "stamp": "git rev-parse HEAD"}}`

func committed(t *testing.T, content files) string {
	t.Helper()
	dir := tree(t, content)
	for _, command := range []string{"init --initial-branch=trunk", "add .", "commit --allow-empty -m hunter2", "commit --allow-empty -m second", "tag -a v1 -m one"} {
		git(t, dir, command)
	}
	return dir
}

func TestSnapshot_ScriptsGetTheRepository(t *testing.T) {
	dir := committed(t, files{
		"p/package.json": scripted, "p/README.md": "-> ../README.md", "README.md": "", "scripts/build.js": "", "moved/key": "",
		".gitignore": ".env\n", ".env": "hunter2", ".npmrc": "_auth=hunter2", ".netrc": "hunter2", "up": "-> ../outside/key", "../outside/key": "hunter2",
	})
	git(t, dir, "config http.extraheader hunter2")
	must(t, os.WriteFile(filepath.Join(dir, "untracked"), []byte("hunter2"), 0o600))
	must(t, os.RemoveAll(filepath.Join(dir, "moved")))
	must(t, os.Symlink("../outside", filepath.Join(dir, "moved")))
	source, upload := open(t, filepath.Join(dir, "p"), "")
	got := sent(t, upload)
	if strings.Contains(fmt.Sprint(got), "hunter2") || source.Subdir != "p" || source.Partial {
		t.Errorf("sent %q as %+v", got, source)
	}
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") })
	wantNames(t, got, ".gitignore .npmrc README.md p/README.md p/package.json scripts/build.js")

	var stream bytes.Buffer
	must(t, upload(&stream))
	clone := t.TempDir()
	must(t, archive.Extract(&stream, clone))
	git(t, clone, "index-pack .git/"+wire.GitPack)
	for _, command := range []string{"rev-parse HEAD", "describe", "branch --show-current", "log -1 --format=%s%cI", "ls-tree -r HEAD"} {
		if theirs, ours := git(t, dir, command), git(t, clone, command); ours != theirs {
			t.Errorf("git %s gives %q, want %q", command, ours, theirs)
		}
	}
	if objects := git(t, clone, "cat-file --batch-all-objects --batch"); strings.Contains(objects, "hunter2") {
		t.Errorf("the repository holds a blob or an earlier commit:\n%s", objects)
	}
}

func TestSnapshot_NoRepositoryWithoutScripts(t *testing.T) {
	dir := committed(t, files{"p/package.json": `{"name": "a", "version": "1.0.0", "scripts": {"test": "node --test"}}`, "other": ""})
	_, upload := open(t, filepath.Join(dir, "p"), "")
	wantNames(t, sent(t, upload), "package.json")
}

func TestSnapshot_AnUntrackedFolderIsNoPartOfTheRepository(t *testing.T) {
	dir := committed(t, files{".ssh/config": "", ".gitignore": "code", "code/p/package.json": scripted})
	_, upload := open(t, filepath.Join(dir, "code/p"), "")
	wantNames(t, sent(t, upload), "package.json")
}

func TestSnapshot_ALargeRepositoryIsCut(t *testing.T) {
	dir := committed(t, files{"p/package.json": scripted, "film": "", "scripts/build.js": ""})
	must(t, os.Truncate(filepath.Join(dir, "film"), archive.MaxBytes))
	source, upload := open(t, filepath.Join(dir, "p"), "")
	got := sent(t, upload)
	maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") })
	if wantNames(t, got, "p/package.json scripts/build.js"); !source.Partial {
		t.Error("the worker is not told of the cut")
	}
}

func TestSnapshot_NoticesAnOutdatedBuild(t *testing.T) {
	for ignored, want := range map[string]bool{"lib": true, "other": false} {
		dir := tree(t, files{"package.json": scripted, ".gitignore": ignored, "src/a.ts": "", "lib/a.js": ""})
		if source, _ := open(t, dir, ""); source.OutdatedBuild {
			t.Error("a fresh build is called outdated")
		}
		must(t, os.Chtimes(filepath.Join(dir, "lib/a.js"), time.Time{}, time.Unix(1, 0)))
		if source, _ := open(t, dir, ""); source.OutdatedBuild != want {
			t.Errorf("with %s ignored, outdated is %t", ignored, !want)
		}
	}
}

func TestCallsGit(t *testing.T) {
	for text, want := range map[string]bool{scripted: true, strings.Replace(scripted, "npm run stamp", "tsc", 1): false} {
		s, err := Parse(committed(t, files{"package.json": text}), Options{})
		must(t, err)
		if s.CallsGit() != want {
			t.Errorf("%s gives %t", text, !want)
		}
	}
}
