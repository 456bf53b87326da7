package rundir

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// The first release wrote these shards, of two attempts of examples/hello-plugin; the bulky evidence is left out.
// Never edit them: they stand for the run directories that users have stored.
var version1 = []string{"testdata/version-1/s1", "testdata/version-1/s2"}

func TestVersion1_Renders(t *testing.T) {
	stored := filepath.Join(version1[0], report.FileName)
	r, err := report.Load(stored)
	must(t, err)
	shown := map[string]*bytes.Buffer{"the terminal": {}}
	must(t, render.Terminal(shown["the terminal"], r, version1[0], render.Style{}))
	for _, name := range ReportFiles {
		shown[name] = &bytes.Buffer{}
		must(t, Project(shown[name], name, r, version1[0]))
	}
	for name, text := range shown {
		for _, want := range []string{"dsh-hello-plugin", "0.1.0-rc.8", "install-plugin"} {
			if !strings.Contains(text.String(), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
	if want, _ := os.ReadFile(stored); !bytes.Equal(shown[report.FileName].Bytes(), want) {
		t.Errorf("the report became:\n%s", shown[report.FileName])
	}
}

func TestVersion1_Merges(t *testing.T) {
	shards, err := OpenShards(version1)
	must(t, err)
	run := newRun(t)
	r, err := shards.Merge(run.Dir, run.ID)
	must(t, err)
	if r.Verdict != report.Passed || r.Shard != nil || r.ReproductionCommand != "dsh-test hello-plugin --repeat 2 --dsh 0.1.0-rc.8" || len(r.Legs) != 1 {
		t.Fatalf("got %s from %q, with the legs %+v", gist(r), r.ReproductionCommand, r.Legs)
	}
	cell, err := run.load(r.Legs[0])
	must(t, err)
	if repeats := cell.Repeatability; repeats.CompletedRuns != 2 || !repeats.Consistent {
		t.Errorf("the attempts are %+v", repeats)
	}
	_, err = os.Stat(filepath.Join(run.Dir, "legs/0.1.0-rc.8/attempts/02/logs/package-pack.stdout.log"))
	must(t, err)
}
