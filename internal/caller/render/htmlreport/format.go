package htmlreport

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var formatters = template.FuncMap{
	"badge":      newBadge,
	"duration":   duration,
	"elapsed":    func(from, to time.Time) string { return duration(to.Sub(from).Milliseconds()) },
	"fix":        splitFix,
	"prose":      prose,
	"json":       indentedJSON,
	"comparison": render.Comparison,
	"leg":        legName,
	"legPage":    legPage,
	"join":       strings.Join,
	"count":      words.Count,
	"named":      func(name string, value any) named { return named{name, value} },
}

// named passes two values to a nested template.
type named struct {
	Name  string
	Value any
}

// badge shows an outcome by word and sign as well as by colour.
type badge struct{ Tone, Sign, Text string }

func newBadge(outcome any) badge {
	text := fmt.Sprint(outcome)
	b := badge{Tone: "warn", Sign: "!", Text: strings.ReplaceAll(text, "_", " ")}
	switch text {
	case string(report.Passed):
		b.Tone, b.Sign = "good", "✓"
	case string(report.Failed), string(report.Error):
		b.Tone, b.Sign = "bad", "✕"
	case string(report.StatusSkipped):
		b.Tone, b.Sign = "idle", "–"
	}
	return b
}

var meanings = map[report.Verdict]string{
	report.Passed:              "Nothing that was observed stands in the way of a release.",
	report.Failed:              "The plugin is at fault.",
	report.Invalid:             "The flags, the scenario or the source are not valid.",
	report.InfrastructureError: "The engine, the registry or the host is at fault, not the plugin.",
	report.Unsupported:         "Something that the scenario requires could not be observed here.",
	report.Flaky:               "Repeated attempts disagree.",
}

// Meaning explains the verdict.
func (v view) Meaning() string { return meanings[v.Verdict] }

// Title names what was tested.
func (v view) Title() string {
	if v.Grid != nil && v.Grid.Plugins > 1 {
		return words.Count(v.Grid.Plugins, "plugin")
	}
	if v.Subject.PackageName == "" {
		return v.Subject.Input
	}
	return strings.TrimSpace(v.Subject.PackageName + " " + v.Subject.PackageVersion)
}

// HasInventory reports whether the plugin added anything.
func (v view) HasInventory() bool {
	i := v.Inventory
	return len(i.Rows)+len(i.Services)+len(i.Tools)+len(i.Routes)+len(i.ChangedRows)+len(i.Slots) > 0
}

func duration(ms int64) string {
	switch {
	case ms < 1000:
		return fmt.Sprintf("%d ms", max(ms, 0))
	case ms < 60_000:
		return fmt.Sprintf("%.1f s", float64(ms)/1000)
	}
	return fmt.Sprintf("%d min %d s", ms/60_000, ms%60_000/1000)
}

// fix is a sentence, and the preformatted lines that follow it.
type fix struct{ Sentence, Block string }

func splitFix(text string) fix {
	sentence, block, _ := strings.Cut(text, "\n")
	return fix{sentence, block}
}

// span is a run of text, which is code if it stood between backticks.
type span struct {
	Text string
	Code bool
}

func prose(text string) []span {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: text}}
	}
	spans := make([]span, len(parts))
	for i, part := range parts {
		spans[i] = span{part, i%2 == 1}
	}
	return spans
}

func indentedJSON(value any) string {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}

func legName(axes report.Axes) string {
	return strings.Join(slices.DeleteFunc(render.AxisNames(axes), func(name string) bool { return name == "" }), " · ")
}

// legPage links to the page beside a leg's report. It is empty unless that page is in the run directory.
func legPage(files attachments, reportPath string) string {
	if files.dir == nil || !fs.ValidPath(reportPath) {
		return ""
	}
	page := path.Join(path.Dir(reportPath), "report.html")
	if _, err := fs.Stat(files.dir, page); err != nil {
		return ""
	}
	return "./" + (&url.URL{Path: page}).EscapedPath()
}
