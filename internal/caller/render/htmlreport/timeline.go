package htmlreport

import "github.com/org/dsh-testkit/internal/shared/report"

// minBarPercent keeps the shortest stage visible.
const minBarPercent = 0.6

// timelineRow is a stage and its bar, in percent of the whole.
type timelineRow struct {
	report.Stage
	Left, Width float64
}

// timeline lays the stages end to end. Durations are used, since a cached or skipped stage may have no times.
func timeline(stages []report.Stage) []timelineRow {
	var total, before float64
	for _, stage := range stages {
		total += float64(max(stage.DurationMs, 0))
	}
	rows := make([]timelineRow, len(stages))
	for i, stage := range stages {
		rows[i].Stage = stage
		if total == 0 {
			continue
		}
		share := 100 * float64(max(stage.DurationMs, 0)) / total
		if stage.Status != report.StatusSkipped {
			rows[i].Width = max(share, minBarPercent)
			rows[i].Left = min(before, 100-rows[i].Width)
		}
		before += share
	}
	return rows
}
