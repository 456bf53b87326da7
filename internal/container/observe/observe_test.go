package observe

import (
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/canary"
)

const value = "canaryK7QX2M4ZP6RWK7QX2M4ZP6RWAB"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPattern_MatchesOnTheNextRun(t *testing.T) {
	for _, c := range [][3]string{
		{"tmp/job-*.json", "tmp/job-3f2b8c1e-abcd-4e5f-8a9b-0c1d2e3f4a5b.json", "tmp/job-aaaabbbb-1111-4222-8333-ccccddddeeee.json"},
		{"home/log/*.txt", "home/log/2027-01-02T18:16:30.123Z.txt", "home/log/2028-11-12T01:02:03.004Z.txt"},
		{"tmp/a.*.pid", "tmp/a.41.pid", "tmp/a.1077.pid"},
		{"tmp/session*", "tmp/session1798913790", "tmp/session1798913999"},
		{"tmp/a-*", "tmp/a-x7Kq2B", "tmp/a-Zz01aa"},
		{"tmp/build-*", "tmp/build-abc1234", "tmp/build-0f0f0f0"},
		{"home/a*b*c*", "home/a\nb\u202ec\xff", "home/a\nb\u202ec\xff"},
		{`home/\[id\]\{a\}\*\\`, `home/[id]{a}*\`, `home/[id]{a}*\`},
	} {
		if got := Pattern(c[1]); got != c[0] || !Covered(c[1], []string{got}) || !Covered(c[2], []string{got}) {
			t.Errorf("%q gives %q, want %q", c[1], got, c[0])
		}
	}
}

func TestPattern_LeavesOrdinaryNames(t *testing.T) {
	for name := range strings.FieldsSeq("dsh-home/storages/notes.json data.sqlite3 v2 s3-cache i18next log4js base64url oauth2client sha256sums facade 我的数据 .config") {
		if got := Pattern(name); got != name {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestCovered_NameOrADirectoryAbove(t *testing.T) {
	for glob, want := range map[string]bool{
		"home/a/b/c": true, "home/a": true, "home/a/": true, "home/*": true, "home/**/c": true, "home/a/b/c/**": true, "home/a/b/c/d": false, "home/b": false, "tmp/**": false,
	} {
		if got := Covered("home/a/b/c", []string{glob}); got != want {
			t.Errorf("%s: got %v", glob, got)
		}
	}
}

func TestLeftovers_GroupedByTheTopmost(t *testing.T) {
	dir := File{Type: fs.ModeDir}
	s := Snapshot{"h/a": dir, "h/a.txt": {}, "h/a/b": dir, "h/a/b/c": {}, "h/a/empty": dir, "h/host": dir, "h/host/own": {}, "h/host/plugin": {}}
	got := s.Leftovers(func(name string) bool { return name == "h/host" || name == "h/host/own" })
	want := []Leftover{{"h/a", true, []string{"h/a/b/c", "h/a/empty"}}, {"h/a.txt", false, []string{"h/a.txt"}}, {"h/host/plugin", false, []string{"h/host/plugin"}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSnapshot_AwkwardEntries(t *testing.T) {
	roots := Roots{"home": t.TempDir()}
	for name, mode := range map[string]fs.FileMode{"home/locked": 0, "home/listable": 0o400, "home/skipped": 0o700} {
		must(t, os.Mkdir(roots.Path(name), 0o700))
		must(t, os.WriteFile(roots.Path(name+"/a\nb"), []byte(value), 0))
		must(t, os.Chmod(roots.Path(name), mode))
	}
	must(t, syscall.Mkfifo(roots.Path("home/fifo"), 0o600))
	must(t, os.Symlink(".", roots.Path("home/loop")))
	skip := func(name string) bool { return name == "home/skipped" }
	before := roots.Snapshot(skip)
	want := []string{"home/fifo", "home/listable", "home/listable/a\nb", "home/locked", "home/locked/a\nb", "home/loop"}
	if got := slices.Sorted(maps.Keys(before)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, name := range want {
		if found := canary.New(value).InFile(roots.Path(name)); found != strings.Contains(name, "\n") {
			t.Errorf("the canary in %q: %v", name, found)
		}
	}
	if info, _ := os.Stat(roots.Path("home/listable")); info.Mode().Perm() != 0o700 { // root would see inside regardless
		t.Errorf("the directory is still %v", info.Mode())
	}
	changed := filepath.Join(roots["home"], "locked/a\nb")
	must(t, os.Truncate(changed, 1))
	if got := roots.Snapshot(skip).ChangedSince(before); !slices.Equal(got, []string{roots.Name(changed)}) {
		t.Errorf("changed: %q", got)
	}
}

func TestListeningPorts_OfTheGivenProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	own, err := ListeningPorts([]int{os.Getpid()})
	must(t, err)
	if none, _ := ListeningPorts(nil); !slices.Equal(own, []Port{{Address: listener.Addr().String()}}) || none != nil {
		t.Errorf("got %v and %v", own, none)
	}
}
