package judge

import (
	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Ports warns of a port that other machines can reach.
var Ports = define("ports", func(p *Pass, seen facts.Ports) {
	if seen.Unreadable != "" {
		p.disclose("ports", gap{unavailable, seen.Unreadable})
		return
	}
	if !p.observes("ports") {
		return
	}
	for _, port := range seen.Listening {
		if port.Exposed && len(p.companionNames()) == 0 { // with companions the port may be theirs
			p.report(report.PortExposed.Warnf("The plugin listens on %s, which other machines can reach.", port.Address))
		}
	}
})
