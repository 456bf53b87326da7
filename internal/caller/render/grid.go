package render

import (
	"cmp"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const maxGridColumns = 12

// grid lays legs out as hosts by Nodes and backends or, for a batch, as plugins by hosts.
type grid struct {
	corner  string
	columns []string
	rows    []gridRow
	// hiddenRows and hiddenColumns count what did not fit.
	hiddenRows, hiddenColumns int
}

type gridRow struct {
	name string
	// cells is by column, and lacks the legs that another shard ran.
	cells  map[string]report.Verdict
	passed bool
}

// gridOf keeps at most maxRows rows. When it must drop some, those that did not pass come first.
func gridOf(r *report.Report, maxRows int) grid {
	g := grid{corner: "host"}
	place := func(a report.Axes) (row, column string) {
		return a.DSH, cmp.Or(LegName(report.Axes{Node: a.Node, Sandbox: a.Sandbox}), "result")
	}
	if isBatch(r) {
		g.corner = "plugin"
		place = func(a report.Axes) (row, column string) {
			return a.Plugin, cmp.Or(LegName(report.Axes{DSH: a.DSH, Node: a.Node, Sandbox: a.Sandbox}), "result")
		}
	}
	g.columns = axis(r, func(a report.Axes) string {
		_, column := place(a)
		return column
	})
	rowIndex := map[string]int{}
	for _, leg := range r.Legs {
		name, column := place(leg.Axes)
		if _, known := rowIndex[name]; !known {
			rowIndex[name] = len(g.rows)
			g.rows = append(g.rows, gridRow{name: name, cells: map[string]report.Verdict{}, passed: true})
		}
		g.rows[rowIndex[name]].add(column, leg.Verdict)
	}
	if len(g.columns) > maxGridColumns {
		g.columns, g.hiddenColumns = g.columns[:maxGridColumns], len(g.columns)-maxGridColumns
	}
	if len(g.rows) > maxRows {
		faulty := slices.DeleteFunc(slices.Clone(g.rows), func(row gridRow) bool { return row.passed })
		sound := slices.DeleteFunc(g.rows, func(row gridRow) bool { return !row.passed })
		g.rows, g.hiddenRows = append(faulty, sound...)[:maxRows], len(faulty)+len(sound)-maxRows
	}
	return g
}

// add keeps the worse verdict where a shard has several attempts in one cell.
func (row *gridRow) add(column string, verdict report.Verdict) {
	if earlier, taken := row.cells[column]; taken && earlier != report.Passed {
		verdict = report.Worse(earlier, verdict)
	}
	row.cells[column] = verdict
	row.passed = row.passed && verdict == report.Passed
}

// omission says what the grid leaves out, or is empty.
func (g grid) omission() string {
	var rows, columns string
	if g.hiddenRows > 0 {
		rows = words.Count(g.hiddenRows, "more row")
	}
	if g.hiddenColumns > 0 {
		columns = words.Count(g.hiddenColumns, "more column")
	}
	if hidden := joinPresent(" and ", rows, columns); hidden != "" {
		return hidden + " in " + report.FileName
	}
	return ""
}
