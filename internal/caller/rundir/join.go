package rundir

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/caller/evidence"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Run is what a joined report says of the run as a whole.
type Run struct {
	Dir, ID, Command string
	Started          time.Time
	// Shard marks a part of a run, whose attempts are listed and not yet compared.
	Shard *report.Shard
	// Compat is set for a comparison of hosts, where only the declared ones decide the verdict.
	Compat *report.Compat
}

// Join writes the report of a run from those of its legs, each of which is one attempt, and returns it.
// Reports are read one at a time, so that memory does not grow with a batch.
func (run Run) Join(legs []report.Leg) (*report.Report, error) {
	if run.Shard != nil {
		return run.joinCells(legs)
	}
	var cells []report.Leg
	for _, attempts := range groupBy(legs, cellOf) {
		cell := attempts[0]
		if cell.Attempt == 0 && cellOf(cell) == "." {
			return report.Load(filepath.Join(run.Dir, report.FileName))
		}
		if cell.Attempt > 0 {
			joined, err := run.joinAttempts(attempts)
			if err != nil || cellOf(cell) == "." {
				return joined, err
			}
			cell.Report, cell.Attempt = path.Join(cellOf(cell), report.FileName), 0
			cell.Verdict, cell.DurationMs = joined.Verdict, joined.EndedAt.Sub(joined.StartedAt).Milliseconds()
		}
		cells = append(cells, cell)
	}
	return run.joinCells(cells)
}

func (run Run) load(leg report.Leg) (*report.Report, error) {
	return report.Load(filepath.Join(run.Dir, leg.Report))
}

// leading picks the leg whose stages stand for all: the first with the verdict that takes precedence.
func leading(legs []report.Leg) (leg report.Leg, verdict report.Verdict) {
	leg, verdict = legs[0], legs[0].Verdict
	for _, other := range legs {
		if report.Worse(verdict, other.Verdict) != verdict {
			leg, verdict = other, other.Verdict
		}
	}
	return leg, verdict
}

func (run Run) joinAttempts(attempts []report.Leg) (*report.Report, error) {
	cell := cellOf(attempts[0])
	lead, verdict := leading(attempts)
	joined, err := run.loadRebased(lead, cell)
	if err != nil {
		return nil, err
	}
	repeats := &report.Repeatability{RequestedRuns: len(attempts)}
	var findings findingSet
	var digests []string
	notPassed := 0
	for _, leg := range attempts {
		attempt, err := run.load(leg)
		if err != nil {
			return nil, err
		}
		below := relative(cell, dirOf(leg))
		repeats.Attempts = append(repeats.Attempts, report.Attempt{
			RunID: attempt.RunID, Verdict: attempt.Verdict, DurationMs: leg.DurationMs, SemanticDigest: attempt.SemanticDigest(), Report: path.Join(below, report.FileName),
		})
		if attempt.Verdict != report.InfrastructureError {
			digests = append(digests, attempt.SemanticDigest())
		}
		if attempt.Verdict != report.Passed {
			notPassed++
		}
		joined.StartedAt, joined.EndedAt = slices.MinFunc([]time.Time{joined.StartedAt, attempt.StartedAt}, time.Time.Compare), later(joined.EndedAt, attempt.EndedAt)
		joined.Artifacts = append(joined.Artifacts, path.Join(below, report.FileName))
		findings.addCauses(attempt.Findings, below)
	}
	repeats.CompletedRuns, repeats.Consistent = len(digests), len(slices.Compact(digests)) <= 1
	joined.Repeatability, joined.Verdict, joined.Findings = repeats, verdict, findings.sorted()
	if !repeats.Consistent && verdict != report.InfrastructureError {
		flaky := report.AttemptsDisagree.Errorf("The attempts disagree: %d of %d did not pass, or their findings differ.", notPassed, len(attempts))
		flaky.Stage = report.Cleanup
		if len(joined.Findings) > 0 {
			flaky.Stage = joined.Findings[0].Stage
		}
		joined.Verdict, joined.Findings = report.Flaky, append(joined.Findings, flaky)
		report.SortFindings(joined.Findings)
	}
	joined.RunID = NewRunID(joined.StartedAt)
	if cell == "." {
		run.stamp(joined)
	}
	return joined, run.write(joined, cell, lead)
}

func (run Run) joinCells(cells []report.Leg) (*report.Report, error) {
	deciding, decided := run.deciding(cells)
	lead, verdict := leading(deciding)
	joined, err := run.loadRebased(lead, ".")
	if err != nil {
		return nil, err
	}
	joined.Verdict, joined.Legs, joined.Shard, joined.Repeatability = verdict, cells, run.Shard, nil
	joined.Summary = &report.Summary{Verdicts: map[report.Verdict]int{}, Codes: map[report.Code]int{}}
	var findings findingSet
	for _, ofPlugin := range groupBy(cells, func(leg report.Leg) string { return leg.Plugin }) {
		for _, cell := range ofPlugin {
			r, err := run.load(cell)
			if err != nil {
				return nil, err
			}
			joined.Summary.Verdicts[cell.Verdict]++
			for _, same := range groupBy(r.Findings, func(f report.Finding) report.Code { return f.Code }) {
				joined.Summary.Codes[same[0].Code]++
			}
			joined.Artifacts = append(joined.Artifacts, cell.Report)
			joined.Scenario.SwitchedOff = union(joined.Scenario.SwitchedOff, r.Scenario.SwitchedOff)
			joined.Scenario.Allowed = union(joined.Scenario.Allowed, r.Scenario.Allowed)
			findings.addOfLeg(run.excused(compareBackends(r, cell, ofPlugin), cell), cell)
		}
		findings.dropIfSomewhereUsed(ofPlugin)
	}
	joined.Findings, joined.Compat = findings.sorted(), run.Compat
	run.stamp(joined)
	if !decided {
		undecided(joined, run.Compat)
	}
	if run.Compat != nil {
		if err := run.writeBadge(joined); err != nil {
			return nil, err
		}
	}
	return joined, run.write(joined, ".", lead)
}

// loadRebased loads a leg's report with its paths made relative to the directory above it.
func (run Run) loadRebased(leg report.Leg, above string) (*report.Report, error) {
	r, err := run.load(leg)
	if err != nil {
		return nil, err
	}
	below := relative(above, dirOf(leg))
	r.Artifacts = prefixed(below, r.Artifacts)
	for i := range r.Stages {
		stage := &r.Stages[i]
		stage.Artifacts = prefixed(below, stage.Artifacts)
		for j := range stage.Assertions {
			stage.Assertions[j].Evidence = prefixed(below, stage.Assertions[j].Evidence)
		}
	}
	return r, nil
}

func (run Run) stamp(r *report.Report) {
	r.RunID, r.StartedAt, r.EndedAt, r.ReproductionCommand = run.ID, run.Started.UTC(), time.Now().UTC(), cmp.Or(run.Command, r.ReproductionCommand)
}

// write stores a joined report with a copy of the scenario that its digest is of.
func (run Run) write(r *report.Report, dir string, lead report.Leg) error {
	scenario, err := os.ReadFile(filepath.Join(run.Dir, dirOf(lead), ScenarioFile))
	dir = filepath.Join(run.Dir, dir)
	if err = errors.Join(err, RemoveReport(dir)); err != nil {
		return err
	}
	r.Artifacts = union(r.Artifacts, []string{ScenarioFile})
	return errors.Join(evidence.WriteNew(filepath.Join(dir, ScenarioFile), scenario), Write(dir, r))
}

func relative(above, dir string) string {
	if above == "." {
		return dir
	}
	return dir[len(above)+1:]
}

func prefixed(dir string, paths []string) []string {
	var all []string
	for _, name := range paths {
		all = append(all, path.Join(dir, name))
	}
	return all
}

func union(a, b []string) []string {
	if len(b) == 0 {
		return a
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		at, known := index[key(item)]
		if !known {
			at, index[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}
