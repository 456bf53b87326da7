package controller

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Prepare makes the hosts, layers and controls that the plan will need, without running any plugin code.
func (c *Controller) Prepare(plan *Plan) error {
	if err := c.resolve(plan); err != nil {
		return err
	}
	var first error
	for _, l := range expand(plan) {
		err := l.plugin.Err
		if err == nil {
			err = c.prepareWhole(l)
		}
		first = cmp.Or(first, err) // one broken host must not keep the others of a matrix out of the cache
	}
	return first
}

// prepareWhole fails on a layer that a run would do without, since a cache that is saved under its key is never completed.
func (c *Controller) prepareWhole(l *leg) error {
	s, err := c.baseFor(l.node).prepareSetup(l.target(), c.layersAhead(l.plugin))
	if err == nil && len(s.missing) > 0 && c.Runner == Docker {
		why := strings.Join(slices.Sorted(maps.Values(s.missing)), ", and ")
		return report.EngineUnavailable.Errorf("%s, so the cache is not complete.", why).WithFix("Let this machine reach that mirror, then prepare again.")
	}
	return err
}

// layersAhead includes bwrap whenever there is consent, since only a run shows whether the plugin confines children.
func (c *Controller) layersAhead(p *Plugin) []wire.Layer {
	if c.UserNamespaces {
		return p.likelyLayers(scenario.Bwrap)
	}
	return p.likelyLayers("")
}

// CacheKey names what Prepare would make, without making it.
func (c *Controller) CacheKey(plan *Plan) (string, error) {
	facts := []any{c.hostRegistries()}
	if c.HostResolution == AsOfToday {
		facts = append(facts, time.Now().UTC().Format(time.DateOnly))
	}
	for _, p := range plan.Plugins {
		if err := c.resolveSource(p.Subject); err != nil {
			return "", err
		}
		nodes, err := c.chooseNodes(p)
		if err != nil {
			return "", err
		}
		identities, err := c.identities(nodes)
		if err != nil {
			return "", err
		}
		versions, err := c.hostsToPrepare(p)
		if err != nil {
			return "", err
		}
		facts = append(facts, identities, versions, p.UpgradeFrom, p.Scenario.Profile, c.layersAhead(p))
	}
	platform, err := c.anyBase().platform()
	return cache.Key("dsh-testkit", platform.WorkerDigest, facts), err
}

// hostsToPrepare identifies the hosts that Prepare may install for a plugin.
func (c *Controller) hostsToPrepare(p *Plugin) (hosts []string, err error) {
	if len(p.Scenario.DSH.Version) == 0 {
		return c.suitableHosts(p.Subject.Manifest)
	}
	for _, wanted := range p.Scenario.DSH.Version {
		name := HostName(wanted)
		if strings.TrimPrefix(wanted, pypiPrefix) == latest {
			if name, err = c.anyBase().exactHost(name); err != nil {
				return nil, err
			}
		}
		identity, err := hostIdentity(name)
		if err != nil {
			return nil, Invalid(err)
		}
		hosts = append(hosts, identity)
	}
	return hosts, nil
}
