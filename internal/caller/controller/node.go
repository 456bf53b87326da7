package controller

import (
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/manifest"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// nodeIsGiven reports whether the caller's image or machine decides the Node.
func (c *Controller) nodeIsGiven() bool { return c.Runner == Local || c.BaseImage != "" }

func (c *Controller) nodeGiver() string {
	if c.Runner == Local {
		return "the local runner"
	}
	return "the base image " + c.BaseImage
}

// chooseNodes returns the majors that the author named, or else the newest that engines.node allows.
func (c *Controller) chooseNodes(p *Plugin) ([]int, error) {
	named, engines := p.Scenario.Node, p.Subject.Manifest.NodeRange()
	if at := slices.IndexFunc(named, func(major int) bool { return !engines.AllowsMajor(major) }); at >= 0 {
		return nil, Invalid(fmt.Errorf("%sthe plugin does not support Node %d, since its engines.node is %.80q; leave that version out, or widen the range in package.json",
			p.NodeAt, named[at], engines))
	}
	switch newest := slices.IndexFunc(scenario.NodeMajors, engines.AllowsMajor); {
	case len(named) > 1 && c.nodeIsGiven():
		return nil, Invalid(fmt.Errorf("%s%s has only one Node; name its version alone with --node", p.NodeAt, c.nodeGiver()))
	case len(named) > 0:
		return named, nil
	case newest >= 0 && !c.nodeIsGiven():
		return []int{scenario.NodeMajors[newest]}, nil
	}
	return []int{scenario.DefaultNode}, nil
}

// hasOwnNode reports whether a host runs plugins on a Node of its own. The image's then serves only to pack and install.
func hasOwnNode(host string) bool { return HostName(host).Form() == wire.HostWheel }

// checkGivenNode refuses to run on another Node than the one that the author named.
func (a *attempt) checkGivenNode() error {
	p, env := a.leg.plugin, a.report.Environment
	if hasOwnNode(a.leg.DSH) {
		if len(p.Scenario.Node) == 0 || a.Comparison != nil || slices.Contains(p.Scenario.Node, env.NodeMajor()) {
			return nil
		}
		return Invalid(fmt.Errorf("%sNode %d is asked for, and DSH %s has Node %s built in; pass --node %d", p.NodeAt, a.leg.node, a.leg.DSH, env.Node, env.NodeMajor()))
	}
	if !a.nodeIsGiven() || len(p.Scenario.Node) == 0 || env.NodeMajor() == a.leg.node {
		return nil
	}
	return Invalid(fmt.Errorf("%sNode %d is asked for, and %s has Node %s", p.NodeAt, a.leg.node, a.nodeGiver(), env.Node))
}

// excuseExcludedNode takes the blame off a plugin that ran on a Node which it does not claim to support.
func (a *attempt) excuseExcludedNode() {
	r := a.report
	if manifest.NodeRange(r.Subject.NodeRange).Allows(r.Environment.Node) {
		return
	}
	excluded := report.NodeExcluded.Warnf("The plugin ran on Node %s, and its engines.node is %.80q.", r.Environment.Node, r.Subject.NodeRange)
	excluded.Stage = report.Resolve
	for i := range r.Stages {
		stage := &r.Stages[i]
		if stage.Status != report.StatusFailed || !stage.FailureKind.BlamesPlugin() {
			continue
		}
		if excluded.Severity == report.Warning {
			excluded.Severity, excluded.Stage = report.Error, stage.ID
			excluded.Message += " That may be why it did not pass, so its faults are shown as warnings."
		}
		stage.Status, stage.FailureKind = report.StatusUnsupported, ""
		for j, assertion := range stage.Assertions {
			if assertion.Status == report.StatusFailed {
				stage.Assertions[j].Status = report.StatusUnsupported
			}
		}
	}
	for i, f := range r.Findings {
		if f.Code.Entry().Kind.BlamesPlugin() {
			r.Findings[i].Severity = report.Warning
		}
	}
	r.Findings = slices.Insert(r.Findings, 0, excluded)
}
