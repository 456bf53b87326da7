package htmlreport

import (
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/net/html"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// parse returns the page's text, and its elements with the attributes that load or run something.
func parse(t *testing.T, page string) (text string, elements []string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var words strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			words.WriteString(node.Data)
		}
		// Backticks in a message make code elements, so their number may vary.
		if node.Type != html.ElementNode || node.Data == "code" && len(node.Attr) == 0 {
			continue
		}
		element := node.Data
		for _, attribute := range node.Attr {
			if key := attribute.Key; key == "href" || key == "src" || key == "style" || strings.HasPrefix(key, "on") {
				element += " " + key + "=" + attribute.Val
			}
		}
		elements = append(elements, element)
	}
	return words.String(), elements
}

func TestWrite_ShowsEverySection(t *testing.T) {
	text, elements := parse(t, rendered(t, fullReport("dsh-badge"), fullRunDir(t, "boom")))
	for _, want := range []string{
		"failed dsh-badge 1.0.0", "client.slot-crashed", "dsh-badge:12", "Fix: Set id to the name:", "  id: dsh-badge",
		"0.1.0-rc.8 · bwrap", "infrastructure error 1 min 1 s", "not run", "disagree", "Exit status 1", "registered, not rendered",
		"2 files, first seen during boot", "dsh-badge:443", "checks.toggle", "allow.network: dsh-badge", "not observed", "[error] boom",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(text, "empty.log") || strings.Contains(text, "Not in this page") {
		t.Error("an empty log should go unmentioned")
	}
	for _, want := range []string{"a href=#file-1", "a href=./legs/a/report.html"} {
		if !slices.Contains(elements, want) {
			t.Errorf("the page lacks <%s>", want)
		}
	}
}

func TestWrite_EmptyReportWithoutFiles(t *testing.T) {
	text, _ := parse(t, rendered(t, &report.Report{Verdict: report.InfrastructureError, Artifacts: []string{"logs/a.log"}}, nil))
	for _, want := range []string{"infrastructure error", "No stage ran.", "too large: 1 file"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func FuzzWrite_TextStaysText(f *testing.F) {
	for _, seed := range []string{markup, "javascript:alert(1)", "//elsewhere.invalid/x", "<!--", "`<b>`", "\x00\xff\u202e", "{{.}}"} {
		f.Add(seed)
	}
	dir := fullRunDir(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		// The suffix keeps the text from being empty, which drops elements, and from naming a file that exists.
		text += "/?/?"
		_, want := parse(t, rendered(t, fullReport("plain"), dir))
		dir["logs/console.log"].Data = []byte(text)
		if _, got := parse(t, rendered(t, fullReport(text), dir)); !slices.Equal(got, want) {
			t.Errorf("%q changed the page's elements", text)
		}
	})
}

func TestAttach_BoundsLogsAndKeepsCitedOnes(t *testing.T) {
	r, dir := &report.Report{}, fstest.MapFS{}
	for i := range 30 {
		name := fmt.Sprintf("logs/%02d.log", i)
		r.Artifacts = append(r.Artifacts, name)
		dir[name] = &fstest.MapFile{Data: []byte("first\n" + strings.Repeat("middle\n", 20_000) + "last\n")}
	}
	r.Findings = []report.Finding{{Evidence: []string{"logs/29.log"}}}
	got := attach(r, dir)
	if want := maxLogsBytes / maxLogBytes; len(got.Logs) != want || got.LeftOut != 30-want {
		t.Fatalf("%d logs shown and %d left out", len(got.Logs), got.LeftOut)
	}
	if log := got.Logs[0]; log.Path != "logs/29.log" || !log.Cut || !strings.HasPrefix(log.Text, "middle\n") || !strings.HasSuffix(log.Text, "last\n") {
		t.Errorf("the first log is %s, starting %.20q", log.Path, log.Text)
	}
}

func TestAttach_RefusesWhatIsNotAPlainArtifact(t *testing.T) {
	dir := fullRunDir(t, "")
	dir["private/key.log"] = &fstest.MapFile{Data: []byte("secret")}
	dir["link.log"] = &fstest.MapFile{Data: []byte("private/key.log"), Mode: fs.ModeSymlink}
	dir["linked"] = &fstest.MapFile{Data: []byte("private"), Mode: fs.ModeSymlink}
	dir["fake.png"] = &fstest.MapFile{Data: []byte("<svg/>")}
	dir["huge.png"] = &fstest.MapFile{Data: append(dir["evidence/page-1-home.png"].Data, make([]byte, maxImageBytes)...)}
	r := &report.Report{
		Artifacts: []string{"link.log", "linked/key.log", "../key.log", "/key.log", "missing.log", "fake.png", "huge.png"},
		Findings:  []report.Finding{{Evidence: []string{"private/key.log"}}},
	}
	if got := attach(r, dir); len(got.Logs)+len(got.Images) > 0 || got.LeftOut != len(r.Artifacts) {
		t.Errorf("attached %d logs and %d images, and left out %d", len(got.Logs), len(got.Images), got.LeftOut)
	}
}

func TestNewGrid(t *testing.T) {
	leg := func(plugin, dsh string) report.Leg { return report.Leg{Axes: report.Axes{Plugin: plugin, DSH: dsh}} }
	legs := []report.Leg{leg("a", "1"), leg("b", "2"), leg("a", "2")}
	want := &grid{Plugins: 2, Corner: "Plugin", Columns: []string{"1", "2"}, Rows: []gridRow{
		{"a", [][]report.Leg{legs[:1], legs[2:]}},
		{"b", [][]report.Leg{nil, legs[1:2]}},
	}}
	if got := newGrid(legs); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	for i := range maxColumns {
		legs = append(legs, leg("c", fmt.Sprint("v", i)))
	}
	if got := newGrid(legs); len(got.Columns) != 1 || len(got.Rows) != len(legs) {
		t.Errorf("a wide batch has %d columns and %d rows", len(got.Columns), len(got.Rows))
	}
}

func TestTimeline_LaysStagesEndToEnd(t *testing.T) {
	rows := timeline([]report.Stage{{DurationMs: 100}, {Status: report.StatusSkipped}, {DurationMs: 300}, {DurationMs: -5}})
	for i, want := range [][2]float64{{0, 25}, {0, 0}, {25, 75}, {100 - minBarPercent, minBarPercent}} {
		if got := [2]float64{rows[i].Left, rows[i].Width}; got != want {
			t.Errorf("bar %d is %v, want %v", i, got, want)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	r, dir := fullReport("dsh-badge"), fullRunDir(b, "boom")
	for b.Loop() {
		if err := Write(io.Discard, r, dir); err != nil {
			b.Fatal(err)
		}
	}
}
