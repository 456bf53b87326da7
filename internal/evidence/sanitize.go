// Package evidence sanitises and bounds everything that a run stores.
package evidence

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// Shorter values would match ordinary words.
const shortestSecret = 6

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(\x07|\x1b\\)?|[ -/]*[0-~])`)

// A shape is a credential that is recognised by its form. Its first group is kept.
type shape struct {
	hints   []string // lower-case text that a line must hold; far cheaper to look for than the pattern
	pattern *regexp.Regexp
}

var shapes = []shape{
	{[]string{"://"}, regexp.MustCompile(`(://)[^\s/@:]*:[^\s/@]+@`)},
	{[]string{"authorization"}, regexp.MustCompile(`(?i)(authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token)\s+)[^\s"']+`)},
	{[]string{"token=", "key=", "secret=", "password=", "_auth="}, regexp.MustCompile(`(?i)((?:token|api_?key|secret|password|_auth)=)[^\s"'&]{6,}`)},
	{[]string{"token\"", "key\"", "secret\"", "password\""}, regexp.MustCompile(`(?i)((?:token|api_?key|secret|password)"\s*:\s*")[^"\\]{6,}`)},
	{[]string{"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "npm_", "sk-"},
		regexp.MustCompile(`()\b(?:gh[posur]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|npm_[A-Za-z0-9]{36,}|sk-[A-Za-z0-9]{32,})`)},
}

// Sanitizer removes known secrets, credentials and control sequences. Its zero value knows no secret.
type Sanitizer struct{ secrets []string }

// NewSanitizer returns a sanitiser that also redacts the given values.
func NewSanitizer(secrets ...string) Sanitizer {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return Sanitizer{secrets}
}

// Clean returns valid UTF-8 whose only control characters are newlines and tabs.
// Controls go first, so that one placed inside a secret cannot hide it.
func (s Sanitizer) Clean(text string) string {
	text = StripControls(text)
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, Redacted)
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		out.WriteString(redactShapes(line))
	}
	return out.String()
}

func redactShapes(line string) string {
	lower := strings.ToLower(line)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			line = shape.pattern.ReplaceAllString(line, "${1}"+Redacted)
		}
	}
	return line
}

// StripControls drops escape sequences, control characters and direction overrides, and ends lines with \n.
func StripControls(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequence.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r >= ' ' && r < unicode.MaxASCII:
			return r
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Shorten cuts text to about limit bytes, on a character boundary.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// wholeLines drops an unfinished last line, which may hold the first half of a secret.
func wholeLines(data []byte) []byte { return data[:bytes.LastIndexByte(data, '\n')+1] }
