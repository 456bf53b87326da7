package render

import (
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// Bounds on one string, which keep a single value from using up a section.
const (
	maxNameBytes  = 200
	maxProseBytes = 2000
	maxBlockBytes = 4000
)

var (
	// proseToken is a quoted part, a word without its closing punctuation, or one other character.
	proseToken = regexp.MustCompile("`[^`]+`|[^ `]*[^ `.,;]|.")
	// GitHub links these after parsing, so a backslash does not stop it and only a code span does:
	// mentions, addresses, references, commits, emoji and mathematics.
	linkable    = regexp.MustCompile(`(?i)[@$]|://|www\.|#\d|gh-\d|[0-9a-f]{7}|:[\w+-]+:`)
	backtickRun = regexp.MustCompile("`+")
	markup      = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "&#96;", `\`, "&#92;", "|", "&#124;",
		"*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "#", `\#`)
)

// prose turns an untrusted sentence into inline Markdown that shows the same text. Its `quoted` parts stay code.
// The result must follow text of ours on its line, where it cannot start a block.
func prose(text string) string {
	var out, pendingCode strings.Builder
	for _, token := range proseToken.FindAllString(words.Cut(Line(text), maxProseBytes), -1) {
		// Neighbouring spans are merged, since their delimiters would run together.
		switch {
		case len(token) > 2 && token[0] == '`':
			pendingCode.WriteString(token[1 : len(token)-1])
		case linkable.MatchString(token):
			pendingCode.WriteString(token)
		default:
			out.WriteString(codeSpan(pendingCode.String()) + markup.Replace(token))
			pendingCode.Reset()
		}
	}
	return out.String() + codeSpan(pendingCode.String())
}

// code shows an untrusted name as a code span.
func code(name string) string { return codeSpan(words.Cut(Line(name), maxNameBytes)) }

func codeSpan(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	text, delimiter := delimit(text, 1)
	if len(delimiter) > 1 {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// CodeBlock shows untrusted text as a Markdown code block of a few kilobytes at most.
func CodeBlock(text string) string { return codeBlock(Lines(text)) }

func codeBlock(lines []string) string {
	text, fence := delimit(words.Cut(strings.Join(dedent(lines), "\n"), maxBlockBytes), 3)
	return fence + "text\n" + text + "\n" + fence + "\n"
}

// delimit returns a run of backticks that is longer than any in text.
// Parsers give up on very long delimiters, so long runs in text are broken first.
func delimit(text string, shortest int) (safe, delimiter string) {
	longRun := strings.Repeat("`", 16)
	safe = strings.ReplaceAll(text, longRun, longRun+" ")
	for _, run := range backtickRun.FindAllString(safe, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return safe, strings.Repeat("`", shortest)
}

// tableRow joins inline Markdown. A pipe ends a cell even inside a code span, and parsers
// disagree on a backslash before an escaped one.
func tableRow(cells ...string) string {
	escaped := mapped(cells, func(cell string) string {
		return strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, `\ |`), "|", `\|`)
	})
	return "| " + strings.Join(escaped, " | ") + " |\n"
}

func tableHead(cells ...string) string {
	return tableRow(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}
