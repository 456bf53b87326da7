package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Stop judges how the host ends when it is told to, and what outlives it.
var Stop = define("stop", func(p *Pass, stop facts.Stop) {
	p.noteConfinement(stop.Confined)
	switch {
	case stop.AfterFailure:
	case stop.DiedEarly:
		p.report(p.crash(stop.Ending, "before it was stopped"))
	case stop.Ignored > 0:
		p.report(report.HostUnresponsive.Errorf("The host did not stop within %s of SIGTERM.", stop.Ignored.Duration()).
			WithFix("Let every disposer return, and leave the host's signal handlers alone."))
	case !stop.Ending.OK():
		p.report(asWarning(p.crash(stop.Ending, "badly while it was being stopped"))) // it was told to end, and it has
	}
	p.judgeStrays(stop.Strays, "the host had stopped")
})

// judgeStrays reports the processes, and their ports, that are still there. Strays that were not looked for are nil.
func (p *Pass) judgeStrays(strays *facts.Strays, after string) {
	if strays == nil {
		return
	}
	watchProcesses, watchPorts := p.observes("process"), p.observes("ports")
	var commands []string
	listening := ""
	for _, stray := range keep(strays.Processes, p.isNewStray) {
		commands = append(commands, "`"+words.Cut(stray.Command, 200)+"`")
		if len(stray.Ports) > 0 && watchPorts {
			listening = cmp.Or(listening, ", listening on "+stray.Ports[0].Address)
		}
	}
	var findings []report.Finding
	switch message := fmt.Sprintf("%s was still running after %s%s.", words.List(sortedSet(commands), 3), after, listening); {
	case len(commands) > 0 && watchProcesses:
		findings = append(findings, report.ProcessLeft.Errorf("%s", message))
	case listening != "":
		findings = append(findings, report.PortLeft.Errorf("%s", message))
	}
	p.verify(report.Assertion{ID: "process.orphans", Message: "no other process or port was left after " + after}, findings...)
}

// isNewStray leaves out what the toggle has already reported, and what the companions leave by themselves.
func (p *Pass) isNewStray(stray facts.Stray) bool {
	reported := slices.ContainsFunc(last[facts.Toggle](p.run).Left, func(leak facts.Held) bool {
		return leak.Kind == facts.KindProcess && strings.Contains(leak.Name, stray.Command)
	})
	return !reported && !p.inBaseline(func(other *run) bool {
		theirs := cmp.Or(last[facts.Stop](other).Strays, &facts.Strays{})
		return slices.ContainsFunc(theirs.Processes, func(known facts.Stray) bool { return pattern(known.Command) == pattern(stray.Command) })
	})
}
