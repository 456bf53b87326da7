package controller

import (
	"encoding/json/jsontext"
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

// target names the host of a leg, and any host that it is upgraded from.
type target struct {
	host, upgradeFrom HostName
	profile           string
}

// setup is what a leg runs on: the host, the optional layers and the control.
type setup struct {
	host, earlierHost prepared
	layers            []wire.Layer
	tars              []prepared
	missing           map[wire.Layer]string
	control           jsontext.Value
}

// likelyLayers predicts the optional layers of a plugin. A worker that finds it needs another says so, and runs again.
func (p *Plugin) likelyLayers(sandbox string) []wire.Layer {
	var layers []wire.Layer
	s := &p.Scenario
	hasClient := p.Subject.Manifest != nil && dsh.HasClient(p.Subject.Manifest)
	if s.Profile == dsh.WebProfile && s.Checks.Browser != scenario.Off && (hasClient || s.Browser.Declared() || s.Checks.Browser == scenario.Required) {
		layers = append(layers, wire.Browser)
	}
	if slices.ContainsFunc(p.sources(), func(s *source.Source) bool { return s.Kind == wire.Git && s.URL != "" }) {
		layers = append(layers, wire.Toolchain)
	} else if slices.ContainsFunc(p.sources(), (*source.Source).CallsGit) {
		layers = append(layers, wire.GitLayer)
	}
	if sandbox == scenario.Bwrap {
		layers = append(layers, wire.Bwrap)
	}
	return layers
}

// prepareSetup gets everything ready that has no plugin in it.
func (b *base) prepareSetup(on target, wanted []wire.Layer) (s setup, err error) {
	for range 3 { // the host and the browser may each turn out to be damaged
		if s, err = b.trySetup(on, wanted); !errors.Is(err, cache.ErrDamaged) {
			break
		}
	}
	return s, err
}

func (b *base) trySetup(on target, wanted []wire.Layer) (s setup, err error) {
	s.missing = map[wire.Layer]string{}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	for _, layer := range wanted {
		if b.Runner == Docker {
			fetching.Go(func() { _, _ = b.layer(layer) }) // while the host installs; addLayer gets the same result
		}
	}
	if s.host, err = b.host(on.host); err != nil {
		return s, err
	}
	// Of the layers only the browser changes what the control does.
	if err := b.addLayer(&s, wire.Browser, wanted); err != nil {
		return s, err
	}
	if on.upgradeFrom == "" {
		s.control, err = b.control(on, s)
	} else {
		err = b.addUpgradeControl(&s, on)
	}
	if err != nil {
		return s, err
	}
	if err := errors.Join(b.addLayer(&s, wire.GitLayer, wanted), b.addLayer(&s, wire.Toolchain, wanted), b.addLayer(&s, wire.Bwrap, wanted)); err != nil {
		return s, err
	}
	return s, b.runnerFault(b.runner.Prepare(b.ctx, b.specOf(s)))
}

// spare names the layers that a leg can run without.
var spare = map[wire.Layer]string{wire.Browser: "Chromium", wire.GitLayer: "Git"}

// addLayer adds a layer if it is wanted. A spare one that cannot be had is a gap.
func (b *base) addLayer(s *setup, layer wire.Layer, wanted []wire.Layer) error {
	if !slices.Contains(wanted, layer) {
		return nil
	}
	if b.Runner == Local {
		if _, found := page.Executable(); layer == wire.Browser && !found {
			s.missing[layer] = "Chromium is not on the PATH"
		} else {
			s.layers = append(s.layers, layer)
		}
		return nil
	}
	tar, err := b.layer(layer)
	switch {
	case err == nil:
		s.layers, s.tars = append(s.layers, layer), append(s.tars, tar)
	case spare[layer] != "" && b.ctx.Err() == nil && !isDiskFull(err) && unwritablePath(err) == "":
		s.missing[layer], err = spare[layer]+" could not be fetched from the base image's Debian mirror", nil
	}
	return err
}
