package judge

import (
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Network comes last, so that a request that nobody waits for is charged to the same stage in every attempt.
var Network = define("network", func(p *Pass, seen facts.Network) {
	p.summarize("no process is left")
	if !p.Isolated {
		p.disclose("network", gap{unavailable, "the local runner does not confine the network"})
		return
	}
	for _, contact := range seen.Contacts {
		phase := wire.Installing
		if contact.Running {
			phase = wire.Running
		}
		p.details.Network = append(p.details.Network, report.Contact{Host: contact.Host, Port: contact.Port, Phase: string(phase), Refused: contact.Refused})
	}
	if p.role != facts.Subject || len(last[[]facts.Install](p.run)) == 0 || !p.observes("network") {
		return
	}
	at := func(host string) report.Position {
		contact, _ := find(seen.Contacts, func(c facts.Contact) bool { return c.Host == host && c.Origin != nil })
		return p.at(contact.Origin)
	}
	var findings []report.Finding
	refused := p.refusedHosts(seen.Contacts)
	if undeclared := keep(refused, func(host string) bool { return !scenario.AllowsHost(p.Scenario.Allow.Network, host) }); len(undeclared) > 0 {
		findings = append(findings, p.failsIfRequired("network",
			report.NetworkRefused.Errorf("The plugin tried to reach %s, which allow.network does not list; the connection was refused.", words.List(undeclared, 5)).
				WithFix("Remove the request, or add to dsh-testkit.yaml:\nallow:\n  network: ['%s']", strings.Join(undeclared[:min(len(undeclared), 20)], "', '")).
				At(at(undeclared[0]))))
	}
	for _, host := range keep(refused, func(host string) bool { return scenario.AllowsHost(p.Scenario.Allow.Network, host) }) {
		findings = append(findings, report.NetworkRefused.Warnf("%s is in allow.network, but the connection did not use the proxy, or the name leads to a private address.", host).
			WithFix("Only public hosts can be reached, through HTTPS_PROXY. Node's fetch and its default agents use it.").At(at(host)))
	}
	p.verify(report.Assertion{ID: "network.destinations", Message: "the running host reached for nothing outside allow.network"}, findings...)
})

// refusedHosts lists the hosts that the plugin tried to reach in vain while the host ran.
func (p *Pass) refusedHosts(contacts []facts.Contact) []string {
	var hosts []string
	for _, contact := range contacts {
		anyway := p.inBaseline(func(other *run) bool {
			return slices.ContainsFunc(other.refused, func(known facts.Contact) bool { return known.Host == contact.Host })
		})
		if contact.Refused && contact.Running && !contact.ByGuess && !anyway && (contact.Origin == nil || p.isOwn(contact.Origin)) {
			hosts = append(hosts, contact.Host)
		}
	}
	return sortedSet(hosts)
}
