package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// MaxMarkdownBytes bounds Markdown's output. GitHub drops a step summary of over 1 MiB whole.
const MaxMarkdownBytes = 500_000

const (
	markdownListMost = 30
	markdownGridRows = 1000
	// sectionReserve is room for a section's heading and its note on what was left out.
	sectionReserve = 200
)

// Markdown writes the report as GitHub Flavored Markdown of at most MaxMarkdownBytes.
func Markdown(w io.Writer, r *report.Report) error { return MarkdownWithin(w, r, MaxMarkdownBytes) }

// MarkdownWithin is Markdown with another bound, of 20,000 bytes or more.
// It leaves out whole entries and says so, since a cut in the middle of one could undo its escaping.
func MarkdownWithin(w io.Writer, r *report.Report, limit int) error {
	// Each section has a share of its own, so that a flood of findings cannot push out what the scenario allowed.
	sections := []struct {
		percent int
		section
	}{
		{6, headingSection(r)},
		{4, comparisonSection(r.Compat)},
		{34, section{title: "Findings", entries: mapped(r.Findings, findingEntry)}},
		{4, section{title: "Totals", entries: fieldEntries(tallies(r.Summary))}},
		{15, gridSection(r)},
		{3, attemptsSection(r.Repeatability)},
		{7, stagesSection(r)},
		{5, inventorySection(r)},
		{5, relaxationsSection(r)},
		{9, coverageSection(r)},
		{2, residueSection(r.Residue)},
		{2, networkSection(r.Network)},
		{4, reproductionSection(r)},
	}
	var out strings.Builder
	for _, s := range sections {
		out.WriteString(s.within(limit / 100 * s.percent))
	}
	_, err := io.WriteString(w, strings.TrimRight(out.String(), "\n")+"\n")
	return err
}

// section is a heading and entries of finished Markdown. With no entries it is not shown.
type section struct {
	title string
	// lead comes before the first entry, as a table's head does.
	lead    string
	entries []string
}

func (s section) within(limit int) string {
	if len(s.entries) == 0 {
		return ""
	}
	var out strings.Builder
	if s.title != "" {
		out.WriteString("### " + s.title + "\n\n")
	}
	lead := s.lead
	for i, entry := range s.entries {
		entry = defuseAll(lead + entry)
		if out.Len()+len(entry) > limit-sectionReserve {
			fmt.Fprintf(&out, "\n_%d more left out here; %s has them all._\n", len(s.entries)-i, report.FileName)
			break
		}
		out.WriteString(entry)
		lead = ""
	}
	return strings.TrimRight(out.String(), "\n") + "\n\n"
}

func markdownOutcome[T report.Verdict | report.Status](outcome T) string {
	if outcome == "" {
		return ""
	}
	return lookOf(outcome).emoji + " " + prose(words.Cut(verdictName(report.Verdict(outcome)), 40))
}

func headingSection(r *report.Report) section {
	entries := []string{fmt.Sprintf("## %s · %s\n\n", markdownOutcome(r.Verdict), code(subjectName(r)))}
	for _, note := range caveats(r) {
		entries = append(entries, "> **Note:** "+prose(note)+"\n\n")
	}
	facts := mapped(setting(r), func(f field) string { return f.label + " " + listed(f.values, 4, code) })
	facts = append(facts, duration(wallTimeMs(r)), findingCounts(r.Findings))
	return section{entries: append(entries, joinPresent(" · ", facts...)+"\n")}
}

func findingEntry(f report.Finding) string {
	severity := "❌ error"
	if f.Severity == report.Warning {
		severity = "⚠️ warning"
	}
	entry := "#### " + severity + " " + joinPresent(" at ", code(string(f.Code)), code(f.Position().String())) + "\n\n"
	entry += paragraph("Cause", f.Message) + paragraph("Fix", f.Fix)
	details := fieldEntries(present(field{"occurs on", legNames(f.Legs)}, field{"evidence", f.Evidence}))
	if len(details) > 0 {
		entry += strings.Join(details, "") + "\n"
	}
	return entry
}

// paragraph shows the first line as prose and the others, which are to paste or are quoted, as they are.
func paragraph(label, text string) string {
	if text == "" {
		return ""
	}
	lines := Lines(text)
	out := "**" + label + ":** " + prose(lines[0]) + "\n\n"
	if len(lines) > 1 {
		out += codeBlock(lines[1:]) + "\n"
	}
	return out
}

func fieldEntries(fields []field) []string {
	return mapped(fields, func(f field) string {
		return "- " + f.label + ": " + listed(f.values, markdownListMost, code) + "\n"
	})
}

func gridSection(r *report.Report) section {
	g := gridOf(r, markdownGridRows)
	entries := mapped(g.rows, func(row gridRow) string {
		cells := mapped(g.columns, func(column string) string { return markdownOutcome(row.cells[column]) })
		return tableRow(append([]string{code(row.name)}, cells...)...)
	})
	if omission := g.omission(); omission != "" {
		entries = append(entries, "\n_"+omission+"._\n")
	}
	return section{"Compatibility", tableHead(append([]string{g.corner}, mapped(g.columns, code)...)...), entries}
}

func attemptsSection(repeats *report.Repeatability) section {
	if repeats == nil {
		return section{}
	}
	s := section{title: "Attempts", lead: agreement(repeats) + ".\n\n" + tableHead("attempt", "verdict", "time", "report")}
	for i, attempt := range repeats.Attempts {
		s.entries = append(s.entries,
			tableRow(strconv.Itoa(i+1), markdownOutcome(attempt.Verdict), duration(attempt.DurationMs), code(attempt.Report)))
	}
	return s
}

func stagesSection(r *report.Report) section {
	if isBatch(r) {
		return section{}
	}
	return section{"Stages", tableHead("stage", "status", "time", "summary"), mapped(r.Stages, func(stage report.Stage) string {
		took := duration(stage.DurationMs)
		if stage.Status == report.StatusSkipped {
			took = ""
		}
		return tableRow(code(string(stage.ID)), markdownOutcome(stage.Status), took, prose(words.Cut(stage.Summary, maxNameBytes)))
	})}
}

func inventorySection(r *report.Report) section {
	if isBatch(r) {
		return section{}
	}
	return section{title: "What the plugin adds", entries: fieldEntries(append(usage(r), inventory(r.Inventory)...))}
}

func relaxationsSection(r *report.Report) section {
	s := section{title: "What the scenario switched off or allowed"}
	for _, f := range relaxations(r) {
		for _, value := range f.values {
			s.entries = append(s.entries, "- "+f.label+": "+code(value)+"\n")
		}
	}
	return s
}

func coverageSection(r *report.Report) section {
	return section{"Coverage", tableHead("what", "mode", "state", "limits"), mapped(watchers(r), func(w watcher) string {
		state := "available"
		switch {
		case w.off():
			state = "not judged"
		case w.idle():
			state = "not run"
		case !w.Available:
			state = "**unavailable**"
		}
		return tableRow(prose(w.name), prose(w.Mode), state, prose(strings.Join(w.Limitations, " ")))
	})}
}

func residueSection(residue []report.Residue) section {
	return section{"Residue", tableHead("path", "files", "since", "declared"), mapped(residue, func(left report.Residue) string {
		return tableRow(code(left.Path), strconv.Itoa(left.Files), prose(left.Phase), yesOrNo(left.Allowed))
	})}
}

func networkSection(contacts []report.Contact) section {
	return section{"Network", tableHead("host", "port", "phase", "refused"), mapped(contacts, func(c report.Contact) string {
		port := "look-up"
		if c.Port != 0 {
			port = strconv.Itoa(c.Port)
		}
		return tableRow(code(c.Host), port, prose(c.Phase), yesOrNo(c.Refused))
	})}
}

func reproductionSection(r *report.Report) section {
	if r.Verdict == report.Passed || r.ReproductionCommand == "" {
		return section{}
	}
	return section{title: "Reproduce", entries: []string{CodeBlock(r.ReproductionCommand)}}
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
