package worker

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// network ends every process first, so that no contact can follow the list.
func network(_ context.Context, r *run) (facts.Network, error) {
	r.discardHosts()
	process.KillAll()
	return facts.Network{Contacts: r.contacts()}, nil
}

// contacts joins the gateway's record to the connections that the probe saw go past the proxy, which cannot have got through.
func (a *attempt) contacts() (all []facts.Contact) {
	traffic, _ := a.link.Enter("") // without a controller there is no report either
	for _, seen := range traffic.Contacts {
		all = append(all, facts.Contact{Host: seen.Host, Port: seen.Port, Running: seen.Phase == string(wire.Running), Refused: seen.Refused})
	}
	probed := a.probed.Contacts
	if a.live != nil {
		probed = slices.Concat(probed, a.live.Notes().Contacts)
	}
	origins := map[string]*facts.Origin{}
	for _, seen := range probed {
		origins[seen.Host] = cmp.Or(origins[seen.Host], seen.Origin)
		if seen.Direct && !slices.ContainsFunc(all, func(c facts.Contact) bool { return c.Host == seen.Host && c.Refused }) {
			all = append(all, facts.Contact{Host: seen.Host, Port: seen.Port, Running: true, Refused: true})
		}
	}
	for i := range all {
		origin := origins[all[i].Host]
		all[i].Origin, all[i].ByGuess = origin, a.effects().hosts[all[i].Host] || origin != nil && origin.Guessed
	}
	return all
}
