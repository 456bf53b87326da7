package render_test

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/dev/golden"
	"github.com/org/dsh-testkit/internal/shared/report"
)

type projection func(io.Writer, *report.Report) error

func terminal(style render.Style) projection {
	return func(w io.Writer, r *report.Report) error { return render.Terminal(w, r, "runs/1", style) }
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func (p projection) of(t failer, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := p(&out, r); err != nil {
		t.Fatalf("render: %v", err)
	}
	return out.String()
}

var (
	plain    = terminal(render.Style{})
	markdown = projection(render.Markdown)
	junit    = projection(render.JUnit)
	colors   = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

func TestProjections_MatchGoldenFiles(t *testing.T) {
	for name, sample := range samples {
		for extension, project := range map[string]projection{".txt": plain, ".md": markdown, ".xml": junit} {
			t.Run(name+extension, func(t *testing.T) {
				golden.Check(t, filepath.Join("testdata", name+extension), []byte(project.of(t, sample())))
			})
		}
	}
}

func TestTerminal_ColorChangesNoText(t *testing.T) {
	trailing := regexp.MustCompile(` +\n`)
	for name, sample := range samples {
		colored := terminal(render.Style{Color: true}).of(t, sample())
		if !colors.MatchString(colored) || trailing.ReplaceAllString(colors.ReplaceAllString(colored, ""), "\n") != plain.of(t, sample()) {
			t.Errorf("%s:\n%s", name, colored)
		}
	}
}

func TestTerminal_NeverWrapsOrCutsAFinding(t *testing.T) {
	message, fix := strings.Repeat("long  cause ", 900)+"end", strings.Repeat("long fix ", 900)+"end"
	out := terminal(render.Style{Live: true, Width: 40}).of(t, with(passedReport(), report.Boot, report.BootFailed.Errorf("%s", message).WithFix("%s", fix)))
	if !strings.Contains(out, message) || !strings.Contains(out, fix) {
		t.Errorf("the message or the fix was changed:\n%s", out)
	}
}

func TestTerminal_LargeBatchShowsTheFailures(t *testing.T) {
	r := passedReport()
	for i := range 1000 {
		r.Legs = append(r.Legs, report.Leg{Axes: report.Axes{Plugin: fmt.Sprint("plugin-", i), DSH: "1.0.0"}, Verdict: report.Passed})
	}
	r.Legs[990].Verdict = report.Failed
	out := plain.of(t, r)
	if strings.Count(out, "\n") > 60 || !strings.Contains(out, "plugin-990") || !strings.Contains(out, "960 more rows") {
		t.Errorf("want a short grid with the failure and a count of the rest:\n%s", out)
	}
}

func TestJUnit_OnlyAPassLooksLikeOne(t *testing.T) {
	for _, verdict := range report.Verdicts {
		r := passedReport()
		r.Verdict = verdict
		if clean := strings.Contains(junit.of(t, r), `failures="0" errors="0"`); clean != (verdict == report.Passed) {
			t.Errorf("%s with stages that all passed: clean = %t", verdict, clean)
		}
	}
}

func TestMarkdown_AFloodOfFindingsHidesNothingElse(t *testing.T) {
	r := failedReport()
	for range 150 {
		r.Findings = append(r.Findings, report.BootFailed.Errorf("%s", strings.Repeat("<&", 3000)).WithFix("a\n%s", strings.Repeat("é", 9000)))
	}
	for _, limit := range []int{20_000, 65_535, render.MaxMarkdownBytes} {
		out := projection(func(w io.Writer, r *report.Report) error { return render.MarkdownWithin(w, r, limit) }).of(t, r)
		if len(out) > limit {
			t.Errorf("%d bytes, over the limit of %d", len(out), limit)
		}
		for _, want := range []string{"files.residue", "more left out", "checks.toggle", "`cleanup`", "### Reproduce"} {
			if !strings.Contains(out, want) {
				t.Errorf("within %d bytes, %q is missing", limit, want)
			}
		}
	}
}
