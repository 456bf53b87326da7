package judge

import (
	"cmp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// The baseline is what the host, and then the companions, do without the plugin that is being judged.

const theHost = "the host"

// baseline lists those runs, the control first.
func (p *Pass) baseline() []*run {
	switch p.role {
	case facts.Control:
		return nil
	case facts.Companions:
		return []*run{p.runs[facts.Control]}
	}
	return []*run{p.runs[facts.Control], p.runs[facts.Companions]}
}

func (p *Pass) inBaseline(holds func(*run) bool) bool {
	return slices.ContainsFunc(p.baseline(), holds)
}

// baselineRows maps the keys of the rows that the profile has anyway to those rows.
func (p *Pass) baselineRows(config facts.Config) map[string]facts.ConfigRow {
	rows, control := map[string]facts.ConfigRow{}, p.runs[facts.Control]
	add := func(config facts.Config) {
		for _, row := range config.Rows {
			if control.plugin == nil || row.Bundle != control.plugin.Name {
				rows[row.Key()] = row
			}
		}
	}
	if p.role == facts.Control {
		add(config)
	}
	for _, other := range p.baseline() {
		add(last[facts.Config](other))
	}
	return rows
}

// ownerOf returns who has a name in the baseline: the host, a companion, or "" for nobody.
func (p *Pass) ownerOf(kind facts.Kind, name string) string {
	if kind == facts.KindRow {
		row, known := p.knownRows[name]
		if known && slices.Contains(p.companionNames(), row.Bundle) {
			return row.Bundle
		} else if known {
			return theHost
		}
	}
	for _, other := range p.baseline() {
		has := other.inventory
		if service, ok := find(has.Services, func(s facts.Service) bool { return s.Name == name }); ok && kind == facts.KindService {
			return cmp.Or(p.ownerOf(facts.KindRow, service.Row), theHost)
		}
		if tool, ok := find(has.Tools, func(t facts.Tool) bool { return t.Name == name }); ok && kind == facts.KindTool {
			return cmp.Or(tool.Origin, &facts.Origin{Owner: theHost}).Owner
		}
		if route, ok := find(has.Routes, func(r facts.Held) bool { return r.Name == name }); ok && kind == facts.KindRoute {
			return route.Origin.Owner
		}
	}
	return ""
}

func (p *Pass) baselineServices() []string {
	var names []string
	for _, other := range p.baseline() {
		names = append(names, other.inventory.ServiceNames()...)
	}
	return sortedSet(names)
}

// runsAnyway reports whether a row is active without the plugin. One that the launcher adds has a random id.
func (p *Pass) runsAnyway(row facts.LiveRow) bool {
	return p.inBaseline(func(other *run) bool {
		return slices.ContainsFunc(other.inventory.Rows, func(known facts.LiveRow) bool { return known.ID == row.ID && known.Active() })
	})
}

func (p *Pass) stallsAnyway(row facts.LiveRow) bool {
	return p.inBaseline(func(other *run) bool {
		return slices.ContainsFunc(other.inventory.Rows, func(known facts.LiveRow) bool {
			return known.Stalled() && (known.ID == row.ID || known.Name == row.Name)
		})
	})
}

func (p *Pass) companionNames() []string {
	var names []string
	for _, companion := range p.runs[facts.Companions].plugins {
		names = append(names, companion.Name)
	}
	return names
}
