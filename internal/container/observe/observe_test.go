package observe

import (
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/canary"
)

const value = "canaryK7QX2M4ZP6RWK7QX2M4ZP6RWAB"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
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
	now := roots.Snapshot(skip)
	for name := range now {
		if now.Same(name, before) == (name == roots.Name(changed)) {
			t.Errorf("%q is taken for the same: %v", name, now.Same(name, before))
		}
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
	if none, _ := ListeningPorts(nil); !slices.Equal(own, []facts.Port{{Address: listener.Addr().String()}}) || none != nil {
		t.Errorf("got %v and %v", own, none)
	}
}
