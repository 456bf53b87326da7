//go:build e2e

package e2e

import (
	"flag"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/dsh-testkit/internal/dev/cases"
	"github.com/org/dsh-testkit/internal/dev/replay"
)

var (
	record     = flag.Bool("record", false, "store the facts of each case that passes, for the judges' tests")
	recordings = replay.Recordings(cases.Testdata("recordings"))
	// saving keeps two cases from writing the same control at once.
	saving sync.Mutex
)

func TestCases(t *testing.T) {
	all, err := cases.All()
	check(t, err)
	var names []string
	for _, c := range all {
		names = append(names, c.Name)
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			runCase(t, c)
		})
	}
	if *record {
		t.Cleanup(func() { check(t, recordings.Prune(names)) })
	}
}

func runCase(t *testing.T, c cases.Case) {
	root := t.TempDir()
	check(t, txtar.Write(c.Archive, root))
	if c.Git {
		commitAll(t, root)
	}
	r := call{dir: filepath.Join(root, cases.Folder), args: c.Args}.start(t).wait()
	t.Log(r.terminal)
	if found := c.Mismatches(r.exit, r.Report, r.terminal); found != nil {
		t.Fatal(strings.Join(found, "\n"))
	}
	if *record {
		saving.Lock()
		defer saving.Unlock()
		check(t, recordings.Save(c.Name, r.out, filepath.Dir(root), filepath.Dir(binary)))
	}
}

func TestExamples(t *testing.T) {
	for example, exit := range map[string]int{"hello-plugin": 0, "web-plugin": 0, "temp-cache-fixed": 0, "temp-cache-broken": 1} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			r := call{args: []string{"../../../examples/" + example, "--allow-user-namespaces"}}.expect(t, exit)
			if exit == 0 && len(r.Findings) > 0 {
				t.Errorf("an example has findings:\n%s", r.terminal)
			} else if exit == 1 {
				r.says("fails under bwrap and passes under landlock", "private /tmp")
			}
			// One limitation always stands; any other is a gap in this visit or in the control's.
			if browser := r.CheckCoverage["browser"]; browser.Available && len(browser.Limitations) != 1 {
				t.Errorf("the visit left gaps: %q", browser.Limitations)
			}
		})
	}
}
