package htmlreport

import "github.com/org/dsh-testkit/internal/shared/report"

// maxColumns keeps the table linear in the number of legs. Past it, each leg gets a row of its own.
const maxColumns = 24

// grid arranges the legs: plugins against hosts for a batch, and hosts against Nodes and sandboxes for one plugin.
type grid struct {
	Plugins int
	Corner  string
	Columns []string
	Rows    []gridRow
}

type gridRow struct {
	Name string
	// Cells has the legs of each column: none in a shard that lacks it, several where attempts are listed.
	Cells [][]report.Leg
}

// placement names a leg's row and column.
type placement func(report.Axes) (row, column string)

func newGrid(legs []report.Leg) *grid {
	if len(legs) == 0 {
		return nil
	}
	plugins := map[string]bool{}
	for _, leg := range legs {
		plugins[leg.Plugin] = true
	}
	g := arrange(legs, "DSH", func(a report.Axes) (string, string) {
		return a.DSH, legName(report.Axes{Node: a.Node, Sandbox: a.Sandbox})
	})
	if len(plugins) > 1 {
		g = arrange(legs, "Plugin", func(a report.Axes) (string, string) {
			return a.Plugin, legName(report.Axes{DSH: a.DSH, Node: a.Node, Sandbox: a.Sandbox})
		})
	}
	if g == nil {
		g = arrange(legs, "Leg", func(a report.Axes) (string, string) { return legName(a), "" })
	}
	g.Plugins = len(plugins)
	return g
}

// arrange keeps the order of first appearance. It returns nil when there are too many columns.
func arrange(legs []report.Leg, corner string, place placement) *grid {
	g := &grid{Corner: corner}
	rows, columns := map[string]int{}, map[string]int{}
	for _, leg := range legs {
		_, column := place(leg.Axes)
		if _, known := columns[column]; !known {
			columns[column] = len(g.Columns)
			g.Columns = append(g.Columns, column)
		}
	}
	if len(g.Columns) > maxColumns {
		return nil
	}
	for _, leg := range legs {
		row, column := place(leg.Axes)
		if _, known := rows[row]; !known {
			rows[row] = len(g.Rows)
			g.Rows = append(g.Rows, gridRow{Name: row, Cells: make([][]report.Leg, len(g.Columns))})
		}
		cell := &g.Rows[rows[row]].Cells[columns[column]]
		*cell = append(*cell, leg)
	}
	return g
}
