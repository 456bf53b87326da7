package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Severity says whether a finding decides the verdict.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one cause, with its fix.
type Finding struct {
	Code     Code     `json:"code" doc:"Stable; dsh-test explain CODE describes it."`
	Severity Severity `json:"severity" jsonschema:"enum=error,enum=warning" doc:"Only errors decide the verdict."`
	Stage    StageID  `json:"stage" doc:"Where it was seen."`
	Message  string   `json:"message" doc:"The cause."`
	Fix      string   `json:"fix" doc:"What to do. Lines after the first are text to paste or a quotation, and keep their indentation."`
	File     string   `json:"file,omitempty" doc:"With slashes, from the repository's root; outside a repository, from the package's."`
	Line     int      `json:"line,omitzero" doc:"From 1."`
	Evidence []string `json:"evidence,omitempty" doc:"Files that show it, relative to this report."`
	Legs     []Axes   `json:"legs,omitempty" doc:"With several legs, those on which it occurs."`
}

// Errorf starts an error finding. Its fix is the code's general one until WithFix replaces it.
func (c Code) Errorf(format string, args ...any) Finding {
	return Finding{Code: c, Severity: Error, Message: fmt.Sprintf(format, args...), Fix: c.Entry().Fix}
}

// Warnf starts a warning.
func (c Code) Warnf(format string, args ...any) Finding {
	f := c.Errorf(format, args...)
	f.Severity = Warning
	return f
}

// WithFix returns the finding with a fix that fits this instance.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// At returns the finding with a place in the author's source.
func (f Finding) At(p Position) Finding {
	f.File, f.Line = p.File, p.Line
	return f
}

// Position returns the finding's place in the author's source, which may be empty.
func (f Finding) Position() Position { return Position{File: f.File, Line: f.Line} }

// Matches reports whether an entry of allow.findings covers the finding.
func (f Finding) Matches(code, text string) bool {
	return f.Code == Code(code) && f.Code.Entry().Allowable && strings.Contains(f.Message+"\n"+f.Position().String(), text)
}

// Error lets a step that cannot go on return its finding as its error.
func (f Finding) Error() string { return f.Message }

// Position is a file and, when it is known, a line.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String gives "file:line", "file" or "".
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// SortFindings puts errors before warnings. Within each the order of discovery stays, which has root causes first.
func SortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
}
