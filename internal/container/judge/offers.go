package judge

import (
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
)

// Offers lists what a run's plugin offers, but for what the scenario skips.
func (a *Attempt) Offers(role facts.Role) []facts.Offer {
	p := &Pass{Attempt: a, run: a.runs[role]}
	return keep(p.ownOffers(), func(offer facts.Offer) bool { return !a.Scenario.Skips(offer.Name) })
}

// HostPresets lists the presets that the host has by itself.
func (a *Attempt) HostPresets() []string {
	return namesOf(a.runs[facts.Control].inventory.Offers, facts.KindPreset)
}

func (p *Pass) ownOffers() []facts.Offer {
	var offers []facts.Offer
	for _, tool := range keep(p.ownTools(), func(t facts.Tool) bool { return !t.Shadowed }) {
		offers = append(offers, facts.Offer{Kind: facts.KindTool, Name: tool.Name, Origin: tool.Origin, Parameters: tool.Parameters})
	}
	for _, route := range keep(p.inventory.Routes, func(route facts.Held) bool { return p.isOwn(&route.Origin) }) {
		offers = append(offers, facts.Offer{Kind: facts.KindRoute, Name: route.Name, Origin: &route.Origin, Upgrades: route.Upgrades})
	}
	return append(offers, keep(p.inventory.Offers, func(offer facts.Offer) bool {
		return p.isOwn(offer.Origin) || offer.Origin == nil && !p.inBaseline(func(other *run) bool {
			return slices.Contains(namesOf(other.inventory.Offers, offer.Kind), offer.Name)
		})
	})...)
}

func namesOf(offers []facts.Offer, kind facts.Kind) (names []string) {
	for _, offer := range offers {
		if offer.Kind == kind {
			names = append(names, offer.Name)
		}
	}
	return sortedSet(names)
}
