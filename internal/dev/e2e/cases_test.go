//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestCases(t *testing.T) {
	paths, err := filepath.Glob("testdata/cases/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			runCase(t, path)
		})
	}
}

func runCase(t *testing.T, path string) {
	archive, err := txtar.ParseFile(path)
	check(t, err)
	root := t.TempDir()
	check(t, txtar.Write(archive, root))
	want := map[string][]string{}
	for line := range strings.Lines(string(archive.Comment)) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
			want[key] = append(want[key], value)
		}
	}
	if want["git"] != nil {
		shell(t, root, "git", "init", "--quiet")
		shell(t, root, "git", "add", "--all")
		shell(t, root, "git", "-c", "user.name=a", "-c", "user.email=a@example.test", "commit", "--quiet", "--message=first")
	}
	words := func(key string) []string { return strings.Fields(strings.Join(want[key], " ")) }
	exit, err := strconv.Atoi(words("exit")[0])
	check(t, err)

	r := call{dir: filepath.Join(root, "plugin"), args: words("args")}.expect(t, exit).says(want["says"]...)
	if r.Report == nil {
		return
	}
	t.Log(r.terminal)
	for _, code := range words("code") {
		if !slices.Contains(r.codes(), report.Code(code)) {
			t.Errorf("no finding has the code %s", code)
		}
	}
	for _, finding := range r.Findings {
		if exit == 0 && !slices.Contains(words("code"), string(finding.Code)) {
			t.Errorf("a sound plugin has the needless warning %s", finding.Code)
		}
	}
	if at := want["at"]; at != nil && r.Findings[0].Position().String() != at[0] {
		t.Errorf("the first finding is at %q, want %s", r.Findings[0].Position(), at[0])
	}
	if exit == 1 {
		first := r.Stages[slices.IndexFunc(r.Stages, func(s report.Stage) bool { return s.Status == report.StatusFailed })]
		if !slices.Contains(words("stage"), string(first.ID)) {
			t.Errorf("the first failed stage is %s, want one of %s", first.ID, words("stage"))
		}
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
