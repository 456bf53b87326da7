package rundir

import (
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Each leg's own report has all of its findings; the joined one stays readable, and small enough to load.
const maxJoinedFindings = 2000

type findingKey struct {
	plugin, message string
	code            report.Code
	at              report.Position
	severity        report.Severity
}

// findingSet holds each distinct finding once.
type findingSet struct {
	list  []report.Finding
	index map[findingKey]int
}

// add returns the stored finding, or nil when there is no room.
func (s *findingSet) add(key findingKey, f report.Finding, dir string) *report.Finding {
	at, known := s.index[key]
	if !known {
		// Warnings get only half of the room, so that they cannot crowd out errors.
		if len(s.list) >= maxJoinedFindings || len(s.list) >= maxJoinedFindings/2 && f.Severity == report.Warning {
			return nil
		}
		if s.index == nil {
			s.index = map[findingKey]int{}
		}
		f.Evidence = prefixed(dir, f.Evidence)
		at, s.index[key], s.list = len(s.list), len(s.list), append(s.list, f)
	}
	return &s.list[at]
}

// addCauses adds an attempt's findings. Messages differ between attempts in random names, so the place identifies a cause.
func (s *findingSet) addCauses(findings []report.Finding, dir string) {
	nth := map[findingKey]int{}
	for _, f := range findings {
		key := findingKey{code: f.Code, at: f.Position(), severity: f.Severity}
		nth[key]++
		key.message = fmt.Sprint(nth[key])
		_ = s.add(key, f, dir)
	}
}

func (s *findingSet) addOfLeg(findings []report.Finding, leg report.Leg) {
	for _, f := range findings {
		if stored := s.add(findingKey{leg.Plugin, f.Message, f.Code, f.Position(), f.Severity}, f, dirOf(leg)); stored != nil && !endsWith(stored.Legs, leg.Axes) {
			stored.Legs = append(stored.Legs, leg.Axes)
		}
	}
}

func endsWith(legs []report.Axes, leg report.Axes) bool {
	return len(legs) > 0 && legs[len(legs)-1] == leg
}

// dropIfSomewhereUsed removes the warning about an unused allowance unless all legs of the plugin gave it.
func (s *findingSet) dropIfSomewhereUsed(legs []report.Leg) {
	for i := range s.list {
		if f := &s.list[i]; f.Code == report.AllowanceUnused && f.Legs[0].Plugin == legs[0].Plugin && len(f.Legs) < len(legs) {
			f.Code = ""
		}
	}
}

func (s *findingSet) sorted() []report.Finding {
	list := slices.DeleteFunc(s.list, func(f report.Finding) bool { return f.Code == "" })
	report.SortFindings(list)
	return list
}

// compareBackends says, in a leg's errors, that the same plugin passes on the same host and Node under the other backend.
func compareBackends(r *report.Report, leg report.Leg, others []report.Leg) []report.Finding {
	passing := slices.IndexFunc(others, func(other report.Leg) bool {
		return other.DSH == leg.DSH && other.Node == leg.Node && other.Sandbox != leg.Sandbox && other.Verdict == report.Passed
	})
	for i, f := range r.Findings {
		if leg.Verdict == report.Failed && passing >= 0 && f.Severity == report.Error {
			r.Findings[i] = dsh.ContrastBackends(f, leg.Sandbox, others[passing].Sandbox, r.Inventory.Confinement)
		}
	}
	return r.Findings
}
