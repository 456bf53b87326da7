package worker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// contacts joins the gateway's record to the connections that the probe saw go past the proxy, which cannot have got through.
func (l *lifecycle) contacts() []report.Contact {
	if !l.Isolated {
		return nil
	}
	traffic, _ := l.link.Enter("") // without a controller there is no report either
	all := traffic.Contacts
	for _, seen := range l.probeContacts() {
		known := slices.ContainsFunc(all, func(c report.Contact) bool { return c.Host == seen.Host && c.Refused })
		if seen.Direct && !known {
			all = append(all, report.Contact{Host: seen.Host, Port: seen.Port, Phase: string(wire.Running), Refused: true})
		}
	}
	return all
}

func (l *lifecycle) probeContacts() []dsh.Contact {
	if l.live == nil {
		return l.seen.contacts
	}
	return slices.Concat(l.seen.contacts, l.live.Notes().Contacts)
}

func (l *lifecycle) learnContacts() {
	for _, contact := range l.contacts() {
		if contact.Refused {
			l.control.Contacts[contact.Host] = true
		}
	}
}

// refusedHosts lists the hosts that the plugin under test tried to reach in vain while the host ran.
func (l *lifecycle) refusedHosts() []string {
	var hosts []string
	for _, contact := range l.contacts() {
		origin := l.originOfContact(contact.Host)
		if contact.Refused && contact.Phase == string(wire.Running) && !l.control.Contacts[contact.Host] && (origin == nil || origin.Owner == l.subject.Name) {
			hosts = append(hosts, contact.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (l *lifecycle) originOfContact(host string) *dsh.Origin {
	var origin *dsh.Origin
	for _, seen := range l.probeContacts() {
		if seen.Host == host {
			origin = cmp.Or(origin, seen.Origin)
		}
	}
	return origin
}

// judgeNetwork comes last, so that a request that nobody waits for is charged to the same stage in every attempt.
func (l *lifecycle) judgeNetwork() {
	if !l.Isolated {
		l.unavailable("network", "the local runner does not confine the network")
		return
	}
	l.report.Network = l.contacts()
	if l.trial == nil || l.role == asControl || !l.observes("network") {
		return
	}
	var findings []report.Finding
	var undeclared []string
	for _, host := range l.refusedHosts() {
		if !scenario.AllowsHost(l.Scenario.Allow.Network, host) {
			undeclared = append(undeclared, host)
			continue
		}
		findings = append(findings, report.NetworkRefused.Warnf("%s is in allow.network, but the connection did not use the proxy, or the name leads to a private address.", host).
			WithFix("Only public hosts can be reached, through HTTPS_PROXY. Node's fetch and its default agents use it.").At(l.trial.At(l.originOfContact(host))))
	}
	if len(undeclared) > 0 {
		finding := report.NetworkRefused.Warnf("The plugin tried to reach %s, which allow.network does not list; the connection was refused.", words.List(undeclared, 5)).
			WithFix("Remove the request, or add to dsh-testkit.yaml:\nallow:\n  network: ['%s']", strings.Join(undeclared[:min(len(undeclared), 20)], "', '")).
			At(l.trial.At(l.originOfContact(undeclared[0])))
		if l.mode("network") == scenario.Required {
			finding.Severity = report.Error
		}
		findings = slices.Insert(findings, 0, finding)
	}
	l.verify(report.Assertion{ID: "network.destinations", Message: "the running host reached for nothing outside allow.network"}, findings...)
}
