// Package redact takes secrets and control sequences out of text.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Mark stands in for a secret.
const Mark = "[redacted]"

// Shorter values would match ordinary words.
const shortestSecret = 6

var escapeSequence = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(\x07|\x1b\\)?|[ -/]*[0-~])`)

// A shape is a credential that is recognised by its form: the pattern's one group.
// No group takes a quote or a backslash, which may close the string that it stands in.
type shape struct {
	hints   []string // lower-case text that a line must hold; far cheaper to look for than the pattern
	pattern *regexp.Regexp
}

var shapes = []shape{
	{[]string{"://"}, regexp.MustCompile(`://([^\s/@:"\\?#]*:[^\s/@"\\?#]+)@`)},
	// A plain word after the scheme is prose, as in "Authorization: token required".
	{[]string{"authorization"}, regexp.MustCompile(`(?i:authorization\\?["']?\s*[:=]\s*\\?["']?(?:bearer|basic|token) +)([a-z]*[A-Z0-9_][\w.~+/=-]*|[a-z]+[.~+/=-]\w[\w.~+/=-]*)`)},
	{[]string{"token=", "key=", "secret=", "password=", "_auth="}, regexp.MustCompile(`(?i)(?:token|api[_-]?key|secret|password|_auth)=([^\s"'&\\\x60]{6,})`)},
	{[]string{`token"`, `key"`, `secret"`, `password"`}, regexp.MustCompile(`(?i)(?:token|api[_-]?key|secret|password)"\s*:\s*"([^\s"\\]{6,})`)},
	// As Node prints an object.
	{[]string{"token: '", "key: '", "secret: '", "password: '"}, regexp.MustCompile(`(?i)(?:token|api_?key|secret|password): '([^\s"'\\]{6,})`)},
	{[]string{"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "npm_", "sk-"},
		regexp.MustCompile(`\b(gh[posur]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|npm_[A-Za-z0-9]{36,}|sk-[A-Za-z0-9]{32,})`)},
}

// placeholder matches what documentation and code put where a credential would go. A finding needs those as they are.
var placeholder = regexp.MustCompile(`^(<|\$\{|\{\{|\$[A-Z_]+\W*$|process\.env|(undefined|string)\W*$|(?i:your)[_-])`)

// Redactor removes known secrets, credentials and control sequences. Its zero value knows no secret.
type Redactor struct{ secrets []string }

// New returns a redactor that also redacts the given values.
func New(secrets ...string) Redactor { return Redactor{}.With(secrets...) }

// With returns a redactor that knows more secrets.
func (r Redactor) With(secrets ...string) Redactor {
	secrets = slices.Concat(r.secrets, secrets)
	for i, secret := range secrets {
		secrets[i] = strings.TrimSpace(StripControls(secret)) // as it will stand in the text
	}
	secrets = slices.DeleteFunc(secrets, func(s string) bool { return len(s) < shortestSecret })
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return Redactor{secrets}
}

// Clean returns valid UTF-8 whose only control characters are newlines and tabs.
// Controls go first, so that one placed inside a secret cannot hide it.
func (r Redactor) Clean(text string) string {
	text = r.Conceal(StripControls(text))
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		out.WriteString(redactShapes(line))
	}
	return out.String()
}

// Conceal replaces the known secrets, and changes nothing else.
func (r Redactor) Conceal(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, Mark)
	}
	return text
}

func redactShapes(line string) string {
	lower := strings.ToLower(line)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			line = shape.redact(line)
		}
	}
	return line
}

func (s shape) redact(line string) string {
	var out strings.Builder
	done := 0
	for _, match := range s.pattern.FindAllStringSubmatchIndex(line, -1) {
		if start, end := match[2], match[3]; !placeholder.MatchString(line[start:end]) {
			out.WriteString(line[done:start] + Mark)
			done = end
		}
	}
	return out.String() + line[done:]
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

// WithoutEnd shortens an unfinished last line of clean text, whose end may be the first half of a secret.
func (r Redactor) WithoutEnd(text string) string {
	unsafe := 256 // more than a shape needs before it is recognised
	if len(r.secrets) > 0 {
		unsafe = max(unsafe, len(r.secrets[0]))
	}
	return strings.ToValidUTF8(text[:max(len(text)-unsafe, strings.LastIndexByte(text, '\n')+1)], "")
}
