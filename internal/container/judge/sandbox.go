package judge

import (
	"cmp"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Sandbox checks that the host picked the backend that this leg is for.
var Sandbox = define("sandbox", func(p *Pass, seen facts.Sandbox) {
	backend, wanted := cmp.Or(seen.Backend, "none"), p.Sandbox
	if p.details.Sandbox = backend; wanted == "" {
		return
	}
	assertion := report.Assertion{ID: "sandbox.backend", Status: report.StatusPassed, Expected: wanted, Actual: backend, Message: "the host picked " + backend}
	if backend != wanted {
		assertion.Status = report.StatusUnsupported
		p.halt(report.SandboxUnavailable.Errorf("The %s leg did not run: on this machine the host's choice of backend is %s.", wanted, backend))
	}
	p.verify(assertion)
})

// noteConfinement records that the plugin uses the sandbox, preferring a use that the two backends treat differently.
func (p *Pass) noteConfinement(commands []facts.Confinement) {
	for _, confined := range commands {
		known := p.details.Inventory.Confinement
		if (confined.Origin == nil || p.isOwn(confined.Origin)) && (known == nil || known.TempPath == "") {
			at := p.at(confined.Origin)
			p.details.Inventory.Confinement = &report.Confinement{TempPath: confined.TempPath, File: at.File, Line: at.Line}
		}
	}
}
