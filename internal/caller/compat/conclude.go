package compat

import (
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Outcome reads a host's worst leg. It is Untried when the run itself went wrong, as it would on the next host too.
func Outcome(leg *report.Report) report.Outcome {
	switch {
	case leg.Verdict == report.Passed:
		return report.Works
	case leg.Verdict == report.Failed:
		return report.Fails
	case leg.Verdict == report.Unsupported, FirstError(leg).Code == report.HostBroken:
		return report.PassedOver
	}
	return report.Untried
}

// FirstError returns the finding that explains a leg's verdict, if it has one.
func FirstError(leg *report.Report) report.Finding {
	for _, finding := range leg.Findings {
		if finding.Severity == report.Error {
			return finding
		}
	}
	return report.Finding{}
}

// Conclude adds the range to declare and the breaks. offered holds, for each host where it was listed, the API that the plugin names.
func Conclude(c *report.Compat, offered map[string][]report.HostAPI) {
	judged := where(c.Hosts, report.CompatHost.Judged)
	c.Range, c.Breaks = rangeOf(judged, c.Hosts[len(c.Hosts)-1].Version), nil
	for i := 1; i < len(judged); i++ {
		older, newer := judged[i-1], judged[i]
		if older.Outcome == newer.Outcome {
			continue
		}
		between := report.Break{Works: older.Name, Fails: newer.Name, Newer: true}
		if newer.Outcome == report.Works {
			between = report.Break{Works: newer.Name, Fails: older.Name}
		}
		if had, has := offered[between.Works], offered[between.Fails]; had != nil && has != nil {
			between.Gone = slices.DeleteFunc(slices.Clone(had), func(api report.HostAPI) bool { return slices.Contains(has, api) })
		}
		c.Breaks = append(c.Breaks, between)
	}
}

// rangeOf bounds each stretch of working hosts by hosts that were run. The last is left open if it reaches the newest release,
// since a host refuses a plugin whose range it has outgrown.
func rangeOf(judged []report.CompatHost, newestRelease string) string {
	works := func(i int) bool { // a version can be there twice, from npm and as a wheel
		return i < len(judged) && !slices.ContainsFunc(judged, func(h report.CompatHost) bool { return h.Version == judged[i].Version && h.Outcome == report.Fails })
	}
	var stretches []string
	for first := 0; first < len(judged); first++ {
		if !works(first) {
			continue
		}
		last := first
		for works(last + 1) {
			last++
		}
		switch oldest, newest := judged[first].Version, judged[last].Version; {
		case newest == newestRelease:
			stretches = append(stretches, ">="+oldest)
		case oldest == newest:
			stretches = append(stretches, oldest)
		default:
			stretches = append(stretches, ">="+oldest+" <="+newest)
		}
		first = last
	}
	return strings.Join(stretches, " || ")
}
