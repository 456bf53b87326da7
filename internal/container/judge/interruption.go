package judge

import (
	"fmt"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Interrupted words an interruption that has nothing to do with a running host.
func Interrupted(i *facts.Interruption) report.Finding {
	switch i.Kind {
	case facts.CommandTimedOut:
		return report.RunTimeout.Errorf("The step %s did not finish in %s (timeouts.installMs).", i.Step, i.Limit.Duration())
	case facts.AttemptTimedOut:
		return report.RunTimeout.Errorf("The attempt did not finish in %s (timeouts.overallMs).", i.Limit.Duration())
	case facts.OutputFlooded:
		return report.OutputFlood.Errorf("The step %s printed more than 8 MiB on %s.", i.Step, i.Detail)
	case facts.RegistryFailed:
		return report.RegistryUnavailable.Errorf("%s.", i.Detail)
	}
	return report.InternalError.Errorf("The worker failed: %s.", i.Detail)
}

func (p *Pass) interrupted(i *facts.Interruption) report.Finding {
	switch i.Kind {
	case facts.HostEnded:
		return p.crash(i.Ending, i.Doing)
	case facts.HostSilent:
		return report.HostUnresponsive.Errorf("The host did not finish in %s %s.", i.Limit.Duration(), i.Doing)
	case facts.ProbeDetached:
		return report.ProbeDetached.Errorf("dsh-test cannot look inside DSH %s: %s.", p.HostVersion, i.Detail)
	}
	return Interrupted(i)
}

// crash explains a host that ended after it was ready. doing is what it was asked for at the time.
func (p *Pass) crash(ending *facts.Ending, doing string) report.Finding {
	if finding, ok := p.explain(ending.Fatal); ok && finding.Code == report.ContainerUnfit {
		return finding
	}
	cause, at := p.describe(ending)
	// A failed spawn has no stack of the caller's, so look for its command in the entry file.
	if parts := strings.Fields(cause); at.File == "" && len(parts) == 3 && parts[0] == "spawn" && p.atName(parts[1]).Line > 0 {
		at = p.atName(parts[1])
	}
	return report.HostCrashed.Errorf("The host ended %s: %s.", doing, cause).At(at)
}

// describe words an ending, and gives the plugin's line where one is known.
func (p *Pass) describe(e *facts.Ending) (string, report.Position) {
	switch {
	case len(e.Fatal) > 0:
		return p.quote(e.Fatal)
	case e.ExitedAt != nil:
		return fmt.Sprintf("%s called process.exit(%d)", e.ExitedAt.Owner, e.Code), p.at(e.ExitedAt)
	case e.Signal != "":
		return "it was ended by " + e.Signal, report.Position{}
	case e.LastWords != "":
		return fmt.Sprintf("it exited with status %d after printing: %s", e.Code, e.LastWords), report.Position{}
	}
	return fmt.Sprintf("it exited with status %d", e.Code), report.Position{}
}
