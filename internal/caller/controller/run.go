package controller

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// run is one plan in progress.
type run struct {
	*Controller
	*Plan
	rundir.Run
	// alone says that there is one leg, whose report is the run's.
	alone bool

	mu   sync.Mutex
	done []*leg
}

// Run carries out the plan and returns the report with its directory.
// An error means that there is no report: the input is bad, or the run directory cannot be written.
func (c *Controller) Run(plan *Plan) (*report.Report, string, error) {
	started := time.Now()
	r := &run{Controller: c, Plan: plan, Run: rundir.Run{ID: rundir.NewRunID(started), Started: started, Command: plan.Command}}
	r.Dir = cmp.Or(plan.Output, rundir.Default(r.ID))
	if err := r.checkOutput(); err != nil {
		return nil, "", Invalid(err)
	}
	if plan.Comparison != nil {
		return r.compare()
	}
	if err := c.resolve(plan); err != nil {
		return nil, "", err
	}
	if err := r.createOutput(); err != nil {
		return nil, "", err
	}
	legs := expand(plan)
	if !plan.Batch {
		p := plan.Plugins[0]
		r.Run.Command = p.Command(Matrix{Hosts: versionsOf(legs), Nodes: p.Scenario.Node, Sandboxes: p.Scenario.Sandbox})
	}
	if plan.Shards > 0 {
		r.Run.Shard = &report.Shard{Index: plan.Shard, Total: plan.Shards, PlanDigest: c.planDigest(plan, legs), Command: r.Run.Command, Order: []int{}}
		r.Run.Command += fmt.Sprintf(" --shard %d/%d", plan.Shard, plan.Shards)
		legs = slices.DeleteFunc(legs, func(l *leg) bool { return l.order%plan.Shards != plan.Shard-1 })
	}
	r.alone = len(legs) == 1 && legs[0].dir() == "."
	unstarted, err := r.runLegs(legs)
	if err != nil {
		return nil, r.Dir, err
	}
	joined, err := r.join(unstarted)
	return joined, r.Dir, err
}

func versionsOf(legs []*leg) []string {
	var versions []string
	for _, l := range legs {
		versions = append(versions, l.DSH)
	}
	return slices.DeleteFunc(slices.Compact(versions), func(version string) bool { return version == "" })
}

// runLegs returns how many legs an interrupt kept from starting.
func (r *run) runLegs(legs []*leg) (unstarted int, err error) {
	var group errgroup.Group
	jobs := r.Jobs
	if jobs == 0 && len(legs) > 1 {
		b := r.anyBase()
		if _, err := b.platform(); err == nil {
			jobs = b.runner.Capacity(r.ctx)
		}
	}
	group.SetLimit(max(jobs, 1))
	for i, l := range legs {
		// Once interrupted, one more leg reports that, so that the run as a whole cannot look finished.
		interrupted := r.ctx.Err() != nil
		group.Go(func() error { return r.runWithTwin(l) })
		if interrupted {
			unstarted = len(legs) - i - 1
			break
		}
	}
	return unstarted, group.Wait()
}

// runWithTwin adds a bwrap leg, given consent, for a plugin that is seen to confine children.
func (r *run) runWithTwin(l *leg) error {
	result, err := r.runLeg(l)
	if err != nil || !r.getsTwin(l, result) {
		return err
	}
	l.Sandbox = result.Environment.Sandbox
	twin := *l
	twin.Sandbox, twin.askedSandbox = scenario.Bwrap, scenario.Bwrap
	twin.placeIn(cellDir(twin.Axes))
	_, err = r.runLeg(&twin)
	return err
}

func (r *run) getsTwin(l *leg, result *report.Report) bool {
	return r.UserNamespaces && r.Runner == Docker && l.askedSandbox == "" && result.Inventory.Confinement != nil && result.Environment.Sandbox != scenario.Bwrap
}

func (r *run) runLeg(l *leg) (*report.Report, error) {
	task := render.LegName(l.Axes)
	if r.alone && l.dir() == "." {
		task = ""
	}
	result, reused, err := r.reuseOrRun(l, task)
	if err != nil {
		return nil, err
	}
	l.Verdict, l.DurationMs = result.Verdict, result.EndedAt.Sub(result.StartedAt).Milliseconds()
	switch {
	case task == "":
		r.Progress.Done(task, "")
	case reused:
		r.Progress.Done(task, render.Headline(result)+" (kept from the earlier run)")
	default:
		r.Progress.Done(task, render.Headline(result))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done = append(r.done, l)
	return result, nil
}

func (r *run) join(unstarted int) (*report.Report, error) {
	slices.SortFunc(r.done, func(a, b *leg) int {
		return cmp.Or(a.order-b.order, len(a.askedSandbox)-len(b.askedSandbox)) // a twin follows its leg
	})
	if len(r.done) == 0 {
		return r.emptyShard()
	}
	if first := r.done[0]; first.cell == "." && slices.ContainsFunc(r.done, func(l *leg) bool { return l.cell != "." }) {
		cell := cellDir(report.Axes{DSH: first.DSH, Sandbox: scenario.Landlock})
		if err := rundir.Demote(r.Dir, cell); err != nil {
			return nil, err
		}
		for _, l := range r.done {
			if l.cell == "." {
				l.placeIn(cell)
			}
		}
	}
	var legs []report.Leg
	for _, l := range r.done {
		legs = append(legs, l.Leg)
		if shard := r.Run.Shard; shard != nil {
			shard.Order, shard.Unfinished = append(shard.Order, l.order), unstarted
		}
	}
	return r.Join(legs)
}

// emptyShard reports a shard of a run with fewer legs than shards, which merge must still be given.
func (r *run) emptyShard() (*report.Report, error) {
	empty, scenarioJSON := r.newReport(&leg{plugin: r.Plugins[0]}, r.Started)
	empty.RunID, empty.Shard, empty.ReproductionCommand, empty.Artifacts = r.ID, r.Run.Shard, r.Run.Command, []string{rundir.ScenarioFile}
	skipRemaining(empty, "this shard has no leg")
	empty.Verdict, empty.EndedAt = report.VerdictOf(empty.Stages), time.Now().UTC()
	store := r.newStore(".", "")
	store.SaveExact(rundir.ScenarioFile, scenarioJSON)
	_, err := store.Saved()
	return empty, errors.Join(err, rundir.Write(r.Dir, empty))
}
