package render_test

import (
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps CI repeatable; -rapid.seed on the command line still wins.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// fragments mean something to a terminal, a runner, or a Markdown or XML parser.
var fragments = []string{
	"::", ":", "::error::x", "##[", "#", "[", "##[error]x", "\r", "\n", "\r\n", "\n\n", "\u2028", "\u0085", " ", "    ", "\t", "\u00a0",
	"\x1b[31m", "\x1b[2J", "\x1b]0;x\a", "\u009b", "\x00", "\xff", "\uffff", "\u202e", "\u2066", "\u200b",
	"`", "``", "```", strings.Repeat("`", 300), "~~~", `\`, "|", `\|`, "*", "**a**", "_a_", "~~a~~", "# ", "- ", "> ", "===", "---", "1. ", "[x] ",
	"<img src=x>", "<!--", "]]>", "</testcase>", `"`, "&", "&#64;", "[a](b)", "![a](b)", "[a]: b", "[^1]", "<a@b.cc>",
	"@octocat", "a@b.cc", "https://a.bc", "www.a.bc", "#12", "GH-12", ":tada:", "$x$", "word", "語",
}

var hostileText = rapid.Map(
	rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(fragments), rapid.SampledFrom(fragments), rapid.StringN(0, 3, -1)), 1, 8),
	func(parts []string) string { return strings.Join(parts, "") })

// hostileReports have the text in every string, so that a field added later is covered too.
func hostileReports(value string) []*report.Report {
	everywhere := &report.Report{}
	fill(reflect.ValueOf(everywhere).Elem(), value)
	single := *everywhere
	single.Legs = nil
	single.Stages = slices.Concat(single.Stages, single.Stages, single.Stages)
	single.Stages[1].Status, single.Stages[2].Status = report.StatusPassed, report.StatusSkipped
	return []*report.Report{everywhere, &single}
}

func fill(v reflect.Value, value string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(value)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), value)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), value)
	case reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, value)
		fill(element, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case reflect.Struct:
		for field, content := range v.Fields() {
			if field.IsExported() {
				fill(content, value)
			}
		}
	default:
	}
}

func checkInert(t failer, out string) {
	t.Helper()
	acts := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
	}
	for line := range strings.Lines(out) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, acts) ||
			strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Fatalf("this line is more than text: %q", line)
		}
	}
}

func checkTerminal(t failer, value string) {
	t.Helper()
	for _, r := range hostileReports(value) {
		var out strings.Builder
		if err := render.Terminal(&out, r, value, render.Style{}); err != nil {
			t.Fatalf("render: %v", err)
		}
		progress := render.NewProgress(&out, render.Style{})
		progress.Step(value, value)
		progress.Done(value, value)
		checkInert(t, out.String()+render.Describe(r.Findings[0]))
		checkInert(t, colors.ReplaceAllString(terminal(render.Style{Color: true, Width: 30}).of(t, r), ""))
	}
}

// xmlShape lists a document's elements.
func xmlShape(t failer, document string) (shape []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(document))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return shape
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		if element, ok := token.(xml.StartElement); ok {
			shape = append(shape, element.Name.Local)
		}
	}
}

func checkJUnit(t failer, value string) {
	t.Helper()
	harmless := hostileReports("word")
	for i, r := range hostileReports("x" + value) {
		out := junit.of(t, r)
		checkInert(t, out)
		if got, want := xmlShape(t, out), xmlShape(t, junit.of(t, harmless[i])); !slices.Equal(got, want) {
			t.Fatalf("elements %v, want %v", got, want)
		}
	}
}

var (
	gfm = goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote))
	// linkedByGitHub is what GitHub acts on outside code, after parsing.
	linkedByGitHub = regexp.MustCompile(`(?i)@\w|#\d|gh-\d|://|www\.|:[a-z]+:|\$`)
)

// markdownShape lists a document's nodes, but for text and code, and returns the text that is not code.
func markdownShape(document string) (shape []string, prose string) {
	source := []byte(document)
	var shown strings.Builder
	_ = ast.Walk(gfm.Parser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := node.(*ast.Text); {
		case !entering:
		case isText:
			shown.Write(words.Value(source))
		case node.Kind() == ast.KindCodeSpan, node.Kind() == ast.KindFencedCodeBlock:
			shown.WriteByte(' ')
			return ast.WalkSkipChildren, nil
		default:
			shown.WriteByte(' ')
			shape = append(shape, node.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return shape, html.UnescapeString(shown.String())
}

func checkMarkdown(t failer, value string) {
	t.Helper()
	// Bounded so that no section is cut, which would change the shape for a good reason.
	value = value[:min(len(value), 400)]
	harmless := hostileReports("word")
	for _, placed := range []string{"x" + value, value + "x"} {
		for i, r := range hostileReports(placed) {
			out := markdown.of(t, r)
			checkInert(t, out)
			got, prose := markdownShape(out)
			if want, _ := markdownShape(markdown.of(t, harmless[i])); !slices.Equal(got, want) {
				t.Fatalf("nodes %v, want %v, in:\n%s", got, want, out)
			}
			if found := linkedByGitHub.FindString(prose); found != "" {
				t.Fatalf("%q is outside code in:\n%s", found, out)
			}
		}
	}
}

func TestProjections_HostileTextStaysText(t *testing.T) {
	for name, check := range map[string]func(failer, string){"terminal": checkTerminal, "junit": checkJUnit, "markdown": checkMarkdown} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { check(t, hostileText.Draw(t, "text")) }))
	}
}

func fuzz(f *testing.F, check func(failer, string)) {
	for _, fragment := range fragments {
		f.Add(fragment)
	}
	f.Fuzz(func(t *testing.T, value string) { check(t, value) })
}

func FuzzTerminal(f *testing.F) { fuzz(f, checkTerminal) }
func FuzzJUnit(f *testing.F)    { fuzz(f, checkJUnit) }
func FuzzMarkdown(f *testing.F) { fuzz(f, checkMarkdown) }

func TestCut_KeepsTheLimitAndWholeRunes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 20).Draw(t, "limit")
		got := words.Cut(value, limit)
		if len(got) > limit || !utf8.ValidString(got) || len(value) <= limit && got != value {
			t.Fatalf("got %q", got)
		}
	})
}
