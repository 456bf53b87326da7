// Package words fits text into messages: it cuts, counts, lists and quotes.
package words

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Cut shortens text to at most limit bytes, on a character boundary, and marks the cut.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	if end < 0 {
		return ""
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// OneLine joins the words of text with single spaces, and cuts it to the length of a long sentence.
func OneLine(text string) string { return Cut(strings.Join(strings.Fields(text), " "), 600) }

// Count gives "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first items on one line, and counts the rest.
func List(items []string, most int) string {
	text := strings.Join(items[:min(len(items), most)], ", ")
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text) // a file's name may hold them
}

var errorLine = regexp.MustCompile(`(?i)error\b|ERR[!_]|not found`)

// Excerpt returns the lines of a failed command's output that most likely say why, indented for a finding's fix.
func Excerpt(output string) string {
	const most, longest = 12, 300
	var lines []string
	for line := range strings.Lines(output[max(len(output)-64<<10, 0):]) {
		line = strings.TrimRight(line, " \r\n")
		if trimmed := strings.TrimSpace(line); trimmed != "" && !strings.HasPrefix(trimmed, "at ") && !strings.Contains(line, "A complete log of this run") {
			lines = append(lines, "  "+Cut(strings.ToValidUTF8(line, ""), longest))
		}
	}
	// Tools end with pages about having failed; what failed is said first.
	start := max(len(lines)-most, 0)
	if first := slices.IndexFunc(lines, errorLine.MatchString); first >= 0 {
		start = min(start, max(first-2, 0))
	}
	return strings.Join(lines[start:min(start+most, len(lines))], "\n")
}
