package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestCheck_AbsentOrEmptyAndNoLink(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.Mkdir("empty", 0o700), evidence.WriteNew("full/.file", nil), os.Symlink("empty", "link"), os.Symlink("empty", Home)))
	for dir, want := range map[string]string{
		"absent/below": "<nil>", "empty": "<nil>", "full": "not empty", "full/.file": "cannot be used", "link/": "symbolic link", Default("id"): "symbolic link",
	} {
		if err := Check(dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", dir, err, want)
		}
	}
}

func TestCreate_HomeIgnoresItselfOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, want := range []string{"*\n", "edited"} {
		must(t, Create(Default(NewRunID(started))))
		if got, _ := os.ReadFile(Home + "/.gitignore"); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		must(t, os.WriteFile(Home+"/.gitignore", []byte("edited"), 0o600))
	}
}

func TestWrite_OverwritesNothing(t *testing.T) {
	for _, name := range ReportFiles {
		path := filepath.Join(t.TempDir(), name)
		must(t, evidence.WriteNew(path, []byte("mine")))
		err := Write(filepath.Dir(path), &report.Report{Verdict: report.Passed})
		if got, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(got) != "mine" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCellDir_DistinctAndMergeable(t *testing.T) {
	taken := map[string]bool{}
	for _, plugin := range []string{"", "a/b", "a-b", "A/B", "..", "插件", "外挂", strings.Repeat("long/", 100)} {
		dir := CellDir(report.Axes{Plugin: plugin, DSH: "0.1.0-rc.8"})
		if taken[dir] || len(dir) > 100 || !legReport.MatchString(dir+"/report.json") {
			t.Errorf("%q gives %s", plugin, dir)
		}
		taken[dir] = true
	}
}
