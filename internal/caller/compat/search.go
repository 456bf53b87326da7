// Package compat decides which hosts to try a plugin on, and what their results add up to. It runs nothing itself.
package compat

import (
	"slices"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Next returns the hosts to run now, of candidates that are sorted oldest first. The search is over when there are none.
// It starts with the ends of the declared range and the newest release, and then halves each stretch whose ends differ.
func Next(hosts []report.CompatHost, all bool) []string {
	usable := where(hosts, func(h report.CompatHost) bool { return h.Outcome != report.PassedOver })
	wanted := usable
	if !all && len(usable) > 0 {
		declared := where(usable, func(h report.CompatHost) bool { return h.Declared })
		if len(declared) == 0 { // there is still a range to find
			declared = usable
		}
		wanted = append(midpoints(usable), declared[0], declared[len(declared)-1], usable[len(usable)-1])
	}
	var names []string
	for _, host := range usable {
		if host.Outcome == report.Untried && slices.Contains(wanted, host) {
			names = append(names, host.Name)
		}
	}
	return names
}

func midpoints(usable []report.CompatHost) (middles []report.CompatHost) {
	previous := -1
	for i, host := range usable {
		if host.Outcome == report.Untried {
			continue
		}
		if previous >= 0 && usable[previous].Outcome != host.Outcome {
			middles = append(middles, usable[(previous+i)/2])
		}
		previous = i
	}
	return middles
}

func where(hosts []report.CompatHost, wanted func(report.CompatHost) bool) []report.CompatHost {
	return slices.DeleteFunc(slices.Clone(hosts), func(h report.CompatHost) bool { return !wanted(h) })
}
