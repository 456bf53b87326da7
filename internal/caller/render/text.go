package render

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	colorSequence = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	lineBreaks    = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
)

// Lines splits untrusted text at every kind of line break, and makes each line safe to print.
// Indentation is kept. There is always at least one line.
func Lines(text string) []string {
	text = lineBreaks.Replace(colorSequence.ReplaceAllString(text, ""))
	lines := strings.Split(strings.TrimRight(strings.Map(printable, text), "\n"), "\n")
	for i, line := range lines {
		lines[i] = defuse(line)
	}
	return lines
}

// Line makes untrusted text safe to print as one line.
func Line(text string) string {
	return strings.ReplaceAll(strings.Join(Lines(text), " "), "\t", " ")
}

// printable drops the invisible characters, which could reorder text or hide inside a command's marker,
// and replaces the rest of what a terminal or an XML parser would not take as text.
func printable(r rune) rune {
	switch {
	case r == '\n', r == '\t', r >= ' ' && r <= '~':
		return r
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return -1
	case unicode.IsControl(r), r == 0xFFFE, r == 0xFFFF:
		return utf8.RuneError
	}
	return r
}

// defuse keeps a line from being a workflow command: the runner obeys "::" after leading white space,
// and "##[" anywhere. It runs on finished lines too, since two safe strings can join into a marker.
func defuse(line string) string {
	line = strings.ReplaceAll(line, "##[", "## [")
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		return line[:len(line)-len(rest)] + ": " + rest[1:]
	}
	return line
}

func defuseAll(document string) string {
	lines := strings.Split(document, "\n")
	for i, line := range lines {
		lines[i] = defuse(line)
	}
	return strings.Join(lines, "\n")
}

// dedent removes the indentation that all lines share.
func dedent(lines []string) []string {
	shared := -1
	for _, line := range lines {
		if rest := strings.TrimLeft(line, " "); rest != "" && (shared < 0 || len(line)-len(rest) < shared) {
			shared = len(line) - len(rest)
		}
	}
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = line[min(max(shared, 0), len(line)):]
	}
	return out
}
