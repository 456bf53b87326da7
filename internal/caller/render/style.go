package render

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Style describes the stream that text goes to. The zero value suits a file or a pipe.
type Style struct {
	// Color allows ANSI colours.
	Color bool
	// Live says that the stream is a TTY, whose lines can be redrawn.
	Live bool
	// Width is the number of columns, or 0 when it is not known.
	Width int
}

const defaultWidth = 100

// ink is the parameter of an ANSI colour sequence.
type ink string

const (
	bold    ink = "1"
	dim     ink = "2"
	red     ink = "31"
	green   ink = "32"
	yellow  ink = "33"
	magenta ink = "35"
	cyan    ink = "36"
)

func (i ink) bold() ink { return bold + ";" + i }

func (s Style) paint(color ink, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

func (s Style) columns() int {
	if s.Width <= 0 {
		return defaultWidth
	}
	return s.Width
}

// look is how a verdict or a stage's status is shown.
type look struct {
	mark, emoji string
	ink         ink
}

// lookOf takes both verdicts and statuses, which share their common names.
func lookOf[T report.Verdict | report.Status](outcome T) look {
	switch string(outcome) {
	case string(report.Passed):
		return look{"✓", "✅", green}
	case string(report.Failed), string(report.Invalid):
		return look{"✗", "❌", red}
	case string(report.StatusSkipped):
		return look{"-", "➖", dim}
	case string(report.Unsupported):
		return look{"?", "❔", yellow}
	case string(report.Flaky):
		return look{"~", "🔁", yellow}
	}
	return look{"!", "🚧", magenta}
}

func width(text string) int { return displaywidth.String(text) }

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// fit shortens text to a number of columns.
func fit(text string, columns int) string { return displaywidth.TruncateString(text, columns, "…") }
