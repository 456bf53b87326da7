package render

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	labelColumns     = 14
	terminalListMost = 8
	terminalGridRows = 40
)

// Terminal writes the report for a person. Evidence is shown under runDir, which may be empty.
// A finding's message and fix are never wrapped or cut, since scripts search them.
func Terminal(w io.Writer, r *report.Report, runDir string, style Style) error {
	t := &terminal{Style: style, report: r, runDir: runDir}
	t.heading()
	if !isBatch(r) && r.Compat == nil {
		t.stages()
		t.fields(append(inventory(r.Inventory), usage(r)...), terminalListMost)
	}
	t.attempts()
	t.grid()
	t.fields(tallies(r.Summary), terminalListMost)
	for _, finding := range r.Findings {
		t.finding(finding)
	}
	t.gaps()
	t.comparison()
	t.verdict()
	_, err := io.WriteString(w, t.out.String())
	return err
}

type terminal struct {
	Style
	report *report.Report
	runDir string
	out    strings.Builder
	// gapDue puts one blank line before the next line, so that an empty section leaves no trace.
	gapDue bool
}

func (t *terminal) section() { t.gapDue = true }

// line writes parts that are already safe.
func (t *terminal) line(parts ...string) {
	if t.gapDue {
		t.out.WriteByte('\n')
		t.gapDue = false
	}
	t.out.WriteString(defuse(strings.TrimRight(strings.Join(parts, ""), " ")))
	t.out.WriteByte('\n')
}

func (t *terminal) labelled(label, text string) {
	t.line("  ", t.paint(dim, pad(label, labelColumns)), text)
}

func (t *terminal) fields(fields []field, most int) {
	t.section()
	for _, f := range fields {
		t.labelled(f.label, listed(f.values, most, Line))
	}
}

func (t *terminal) heading() {
	parts := mapped(setting(t.report), func(f field) string { return f.label + " " + listed(f.values, 4, Line) })
	t.line(t.paint(bold, Line(subjectName(t.report))), "  ", t.paint(dim, strings.Join(parts, " · ")))
}

func (t *terminal) stages() {
	t.section()
	var skipped []string
	for _, stage := range t.report.Stages {
		if stage.Status == report.StatusSkipped {
			skipped = append(skipped, string(stage.ID))
			continue
		}
		look := lookOf(stage.Status)
		start := fmt.Sprintf(" %s %6s  ", pad(Line(string(stage.ID)), labelColumns), duration(stage.DurationMs))
		summary := t.paint(dim, fit(Line(stage.Summary), max(20, t.columns()-width(start)-4)))
		note := t.paint(look.ink, Line(string(stage.Status)))
		switch {
		case stage.Status == report.StatusPassed && stage.ID == report.Package: // nothing else names the scripts and the siblings
			note = t.paint(dim, Line(stage.Summary))
		case stage.Status == report.StatusPassed:
			note = summary
		case !t.explainedByFinding(stage):
			note += " " + t.paint(dim, Line(stage.Summary))
		}
		t.line("  ", t.paint(look.ink, look.mark), start, note)
	}
	if len(skipped) > 0 {
		t.line("  ", t.paint(dim, "- skipped: "+listed(skipped, len(report.StageOrder), Line)))
	}
}

func (t *terminal) explainedByFinding(stage report.Stage) bool {
	return slices.ContainsFunc(t.report.Findings, func(f report.Finding) bool { return f.Stage == stage.ID && f.Severity == report.Error })
}

func (t *terminal) attempts() {
	repeats := t.report.Repeatability
	if repeats == nil {
		return
	}
	t.section()
	t.labelled("attempts", agreement(repeats))
	for i, attempt := range repeats.Attempts {
		t.line(fmt.Sprintf("  %4d  ", i+1), t.outcome(attempt.Verdict, 14), fmt.Sprintf(" %6s  ", duration(attempt.DurationMs)),
			t.paint(dim, Line(attempt.Report)))
	}
}

func outcomeText(verdict report.Verdict) string {
	if verdict == "" {
		return "-"
	}
	return lookOf(verdict).mark + " " + Line(verdictName(verdict))
}

func (t *terminal) outcome(verdict report.Verdict, columns int) string {
	if verdict == "" {
		return pad(outcomeText(verdict), columns)
	}
	return t.paint(lookOf(verdict).ink, pad(outcomeText(verdict), columns))
}

func (t *terminal) grid() {
	if len(t.report.Legs) == 0 {
		return
	}
	g := gridOf(t.report, terminalGridRows)
	nameWidth := width(g.corner)
	for _, row := range g.rows {
		nameWidth = max(nameWidth, width(Line(row.name)))
	}
	nameWidth = min(nameWidth, t.columns()/2)
	head := pad(g.corner, nameWidth)
	widths := make([]int, len(g.columns))
	for i, column := range g.columns {
		widths[i] = width(Line(column))
		for _, row := range g.rows {
			widths[i] = max(widths[i], width(outcomeText(row.cells[column])))
		}
		head += "  " + pad(Line(column), widths[i])
	}
	t.section()
	t.line("  ", t.paint(dim, head))
	for _, row := range g.rows {
		text := pad(Line(row.name), nameWidth)
		for i, column := range g.columns {
			text += "  " + t.outcome(row.cells[column], widths[i])
		}
		t.line("  ", text)
	}
	if omission := g.omission(); omission != "" {
		t.line("  ", t.paint(dim, omission))
	}
}

func (t *terminal) finding(f report.Finding) {
	color := red
	if f.Severity == report.Warning {
		color = yellow
	}
	t.section()
	t.line(t.paint(color.bold(), Line(string(f.Severity))), " ", t.paint(bold, Line(string(f.Code))), "  ",
		t.paint(cyan, Line(f.Position().String())))
	for _, line := range Lines(f.Message) {
		t.line("  ", line)
	}
	if f.Fix != "" {
		fix := Lines(f.Fix)
		t.line("  ", t.paint(green, "fix:"), " ", fix[0])
		for _, line := range dedent(fix[1:]) {
			t.line("       ", line)
		}
	}
	if len(f.Legs) > 0 {
		t.line("  ", t.paint(dim, "on:"), "  ", listed(legNames(f.Legs), terminalListMost, Line))
	}
	for _, path := range f.Evidence {
		t.line("  ", t.paint(dim, "see: "+Line(filepath.Join(t.runDir, filepath.FromSlash(path)))))
	}
}

// gaps shows what the verdict does not cover. Nothing here is cut: a pull request could hide an allowance in a long list.
func (t *terminal) gaps() {
	t.section()
	for _, gap := range unavailable(t.report) {
		t.labelled("unavailable", Line(strings.Join(gap.values, ", ")+": "+gap.label))
	}
	for _, f := range relaxations(t.report) {
		t.labelled(f.label, listed(f.values, len(f.values), Line))
	}
	for _, note := range caveats(t.report) {
		t.labelled("note", Line(note))
	}
}

func (t *terminal) verdict() {
	r := t.report
	t.section()
	t.line(t.paint(lookOf(r.Verdict).ink.bold(), outcomeText(r.Verdict)),
		joinPresent(": ", " in "+duration(wallTimeMs(r)), findingCounts(r.Findings)))
	if t.runDir != "" {
		t.labelled("run directory", Line(t.runDir))
	}
	if r.Verdict != report.Passed && r.ReproductionCommand != "" {
		t.labelled("reproduce", Line(r.ReproductionCommand))
	}
}
