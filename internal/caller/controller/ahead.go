package controller

import (
	"cmp"
	"slices"
	"time"

	"github.com/org/dsh-testkit/internal/caller/cache"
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
			_, err = c.prepareGround(l.DSH, l.plugin.Scenario.Profile, c.layersAhead(l.plugin))
		}
		first = cmp.Or(first, err) // one broken host must not keep the others of a matrix out of the cache
	}
	return first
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
	platform, err := c.platform()
	if err != nil {
		return "", err
	}
	facts := []any{platform.Identity, platform.WorkerDigest}
	if c.HostsAsOfToday {
		facts = append(facts, time.Now().UTC().Format(time.DateOnly))
	}
	for _, p := range plan.Plugins {
		if err := c.resolveSource(p.Subject); err != nil {
			return "", err
		}
		versions := slices.Clone(p.Scenario.DSH.Version)
		if at := slices.Index(versions, latest); at >= 0 {
			versions[at], err = c.exactHost(latest)
		} else if len(versions) == 0 {
			versions, err = c.suitableHosts(p.Subject.Manifest)
		}
		if err != nil {
			return "", err
		}
		facts = append(facts, versions, p.Scenario.Profile, c.layersAhead(p))
	}
	return cache.Key("dsh-testkit", facts), nil
}
