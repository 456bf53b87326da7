package controller

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Plan is all that one command asks for.
type Plan struct {
	Plugins []*Plugin
	// Batch says that the plugins are entries of a list: a bad one is a result, and does not stop the others.
	Batch bool
	Case  report.StageID
	// Jobs is 0 for the runner's capacity.
	Jobs int
	// Shard and Shards are 0 for a whole run.
	Shard, Shards int
	Resume        bool
	// Output is "" for the default.
	Output string
	// Command repeats the whole run, when the plugin's own does not.
	Command string
	// Comparison is set for `compat`.
	Comparison *Comparison
}

// Plugin is one subject with its scenario, the flags already applied.
type Plugin struct {
	// Label names an entry of a batch.
	Label    string
	Scenario scenario.Scenario
	// ScenarioFile is as findings name it; it is "" without a file.
	ScenarioFile  string
	ScenarioLines scenario.Lines
	// VersionAt and NodeAt start a message about the host version or the Node with where that was given.
	VersionAt, NodeAt   string
	Subject, UpdateFrom *source.Source
	With                []*source.Source
	// UpgradeFrom is the host to use first, or "".
	UpgradeFrom HostName
	// Attempts is 0 or 1 for no repeats.
	Attempts int
	// Command returns the command that repeats the plugin's run on a matrix.
	Command func(Matrix) string
	// Err is why a batch entry cannot run.
	Err error

	hosts []hostChoice
	nodes []int
}

// Matrix is what a command names on each axis.
type Matrix struct {
	Hosts     []string
	Nodes     []int
	Sandboxes []string
}

func (p *Plugin) sources() []*source.Source {
	return slices.DeleteFunc(append([]*source.Source{p.Subject, p.UpdateFrom}, p.With...), func(s *source.Source) bool { return s == nil })
}

// leg is one plugin on one host, one Node, one backend and one attempt.
type leg struct {
	report.Leg
	plugin *Plugin
	host   hostChoice
	// node is the major that it runs on. Its axes name that only where the legs differ in it.
	node int
	// order is its place in the whole run, and cell the directory of its plugin, host, Node and backend.
	order int
	cell  string
	// askedSandbox is the backend that it must get, or "" for the host's own choice.
	askedSandbox string
}

func (l *leg) dir() string { return rundir.LegDir(l.cell, l.Attempt) }

func (l *leg) target() target {
	return target{host: HostName(l.DSH), upgradeFrom: l.plugin.UpgradeFrom, profile: l.plugin.Scenario.Profile}
}

func (l *leg) placeIn(cell string) {
	l.cell = cell
	l.Report = path.Join(l.dir(), report.FileName)
}

// resolve looks up sources and hosts. Bad input ends a single run; any other error becomes that plugin's result.
func (c *Controller) resolve(plan *Plan) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, p := range plan.Plugins {
		group.Go(func() error {
			if p.Err == nil {
				p.Err = c.resolveSources(p)
			}
			if p.Err == nil {
				p.nodes, p.Err = c.chooseNodes(p)
			}
			if p.Err == nil {
				p.hosts, p.Err = c.chooseHosts(p)
			}
			if p.Err == nil {
				p.Err = c.resolveUpgrade(p)
			}
			if invalid, ok := errors.AsType[InvalidError](p.Err); ok && !plan.Batch {
				return invalid
			}
			return nil
		})
	}
	return group.Wait()
}

// expand lists every leg of the plan, in an order that is the same on every machine.
func expand(plan *Plan) []*leg {
	var legs []*leg
	for _, p := range plan.Plugins {
		legs = append(legs, p.legs()...)
	}
	nodes, cells := map[int]bool{}, 0
	for _, l := range legs {
		if l.node != 0 {
			nodes[l.node] = true
		}
		if l.Attempt <= 1 {
			cells++
		}
	}
	for order, l := range legs {
		if l.order = order; len(nodes) > 1 && !hasOwnNode(l.DSH) {
			l.Node = l.node
		}
		if cells == 1 && !plan.Batch && plan.Shards == 0 && plan.Comparison == nil {
			l.placeIn(".")
		} else {
			l.placeIn(cellDir(l.Axes))
		}
	}
	return legs
}

// legs gives a plugin that cannot run a single leg, to report that.
func (p *Plugin) legs() (legs []*leg) {
	if p.Err != nil {
		known := cmp.Or(append(p.hosts, hostChoice{})[0].Version, strings.Join(p.Scenario.DSH.Version, ","))
		return []*leg{{Leg: report.Leg{Axes: report.Axes{Plugin: p.Label, DSH: known}}, plugin: p, node: orOne(p.nodes, 0)[0]}}
	}
	for _, host := range p.hosts {
		nodes := p.nodes
		if hasOwnNode(host.Version) {
			nodes = nodes[:1]
		}
		for _, node := range nodes {
			for _, sandbox := range orOne(p.Scenario.Sandbox, "") {
				for _, attempt := range attemptNumbers(p.Attempts) {
					axes := report.Axes{Plugin: p.Label, DSH: host.Version, Sandbox: sandbox, Attempt: attempt}
					legs = append(legs, &leg{Leg: report.Leg{Axes: axes}, plugin: p, host: host, node: node, askedSandbox: sandbox})
				}
			}
		}
	}
	return legs
}

// matrix repeats this leg alone. A Node that nobody named is chosen again in the same way.
func (l *leg) matrix() Matrix {
	m := Matrix{Hosts: strings.Fields(l.DSH), Nodes: l.plugin.Scenario.Node, Sandboxes: strings.Fields(l.askedSandbox)}
	if len(m.Nodes) > 0 && l.plugin.Err == nil && l.node != 0 && !hasOwnNode(l.DSH) {
		m.Nodes = []int{l.node}
	}
	return m
}

func cellDir(axes report.Axes) string {
	axes.DSH = cmp.Or(axes.DSH, "no host")
	return rundir.CellDir(axes)
}

func orOne[T any](list []T, only T) []T {
	if len(list) == 0 {
		return []T{only}
	}
	return list
}

func attemptNumbers(attempts int) []int {
	if attempts < 2 {
		return []int{0}
	}
	numbers := make([]int, attempts)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}

// planDigest is equal for the shards of one run, on whichever machine and in whichever directory they ran.
func (c *Controller) planDigest(plan *Plan, legs []*leg) string {
	var facts []any
	for _, l := range legs {
		facts = append(facts, l.Axes, l.node)
	}
	for _, p := range plan.Plugins {
		facts = append(facts, cache.Key("scenario", p.Scenario, p.UpgradeFrom))
	}
	return report.Digest(fmt.Append(nil, cache.Key("plan", facts, plan.Case, c.Version, c.Runner, c.HostResolution, c.UserNamespaces)))
}
