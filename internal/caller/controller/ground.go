package controller

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// ground is what a leg runs on: the host, the optional layers and the control.
type ground struct {
	host    prepared
	layers  []wire.Layer
	tars    []prepared
	missing map[wire.Layer]string
	control json.RawMessage
}

// likelyLayers predicts the optional layers of a plugin. A worker that finds it needs another says so, and runs again.
func (p *Plugin) likelyLayers(sandbox string) []wire.Layer {
	var layers []wire.Layer
	s := &p.Scenario
	hasClient := p.Subject.Manifest != nil && p.Subject.Manifest.HasClient()
	if s.Profile == dsh.WebProfile && s.Checks.Browser != scenario.Off && (hasClient || s.Browser.Declared() || s.Checks.Browser == scenario.Required) {
		layers = append(layers, wire.Browser)
	}
	if slices.ContainsFunc(p.sources(), func(s *source.Source) bool { return s.Kind == wire.Git && s.URL != "" }) {
		layers = append(layers, wire.Toolchain)
	}
	if sandbox == scenario.Bwrap {
		layers = append(layers, wire.Bwrap)
	}
	return layers
}

// prepareGround gets everything ready that has no plugin in it.
func (c *Controller) prepareGround(version, profile string, wanted []wire.Layer) (g ground, err error) {
	for range 3 { // the host and the browser may each turn out to be damaged
		if g, err = c.tryGround(version, profile, wanted); !errors.Is(err, cache.ErrDamaged) {
			break
		}
	}
	return g, err
}

func (c *Controller) tryGround(version, profile string, wanted []wire.Layer) (g ground, err error) {
	g.missing = map[wire.Layer]string{}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	for _, layer := range wanted {
		if c.Runner == Docker {
			fetching.Go(func() { _, _ = c.layer(layer) }) // while the host installs; addLayer gets the same result
		}
	}
	if g.host, err = c.host(version); err != nil {
		return g, err
	}
	// Of the layers only the browser changes what the control does.
	if err := c.addLayer(&g, wire.Browser, wanted); err != nil {
		return g, err
	}
	if g.control, err = c.control(version, profile, g); err != nil {
		return g, err
	}
	if err := errors.Join(c.addLayer(&g, wire.Toolchain, wanted), c.addLayer(&g, wire.Bwrap, wanted)); err != nil {
		return g, err
	}
	return g, c.runnerFault(c.runner.Prepare(c.ctx, c.specOf(g)))
}

// addLayer adds a layer if it is wanted. A browser that cannot be had is a gap; the others are needed to run at all.
func (c *Controller) addLayer(g *ground, layer wire.Layer, wanted []wire.Layer) error {
	if !slices.Contains(wanted, layer) {
		return nil
	}
	if c.Runner == Local {
		if _, found := page.Executable(); layer == wire.Browser && !found {
			g.missing[layer] = "Chromium is not on the PATH"
		} else {
			g.layers = append(g.layers, layer)
		}
		return nil
	}
	tar, err := c.layer(layer)
	switch {
	case err == nil:
		g.layers, g.tars = append(g.layers, layer), append(g.tars, tar)
	case layer == wire.Browser && c.ctx.Err() == nil && !isDiskFull(err):
		g.missing[layer], err = "Chromium could not be fetched from the base image's Debian mirror", nil
	}
	return err
}
