package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Restart judges another boot with the plugin, on what it has stored.
var Restart = define("restart", func(p *Pass, restart facts.Restart) {
	if p.unset = restart.Unset; p.role != facts.Subject {
		return
	}
	inventory := p.inventory // this boot has had no agent yet, and so lists less
	failure, _ := p.bootFailure(restart.Boot)
	failures := cmp.Or(restart.Ending, &facts.Ending{}).Fatal
	for _, row := range p.inventory.Rows {
		failures = append(failures, row.Failures...)
	}
	for _, child := range p.inventory.FailedChildren {
		if failure.Code == "" && !slices.ContainsFunc(inventory.FailedChildren, child.Same) {
			failure, failures = p.failedChild(child), child.Failures
		}
	}
	if p.inventory = inventory; failure.Code != "" {
		p.result.Flow = Halt
	} else if turn := restart.Turn; turn != nil && !turn.Smooth() {
		failure, failures = p.turnFailure("An agent turn", *turn), slices.Concat(turn.Refusal, turn.Thrown)
	}
	assertion := report.Assertion{ID: "check.restart", Message: "the plugin starts again on what it has stored"}
	if failure.Code == "" {
		p.verify(assertion)
		return
	}
	failure.Message = "On a second start, with what the first one stored: " + failure.Message
	p.verify(assertion, p.afterGuesses(failure, failures))
})

// HasStored reports whether a run's plugin has files that its next start would find.
func (a *Attempt) HasStored(role facts.Role, files facts.Files) bool {
	return len((&Pass{Attempt: a, run: a.runs[role]}).diskOf(files).leftovers()) > 0
}

// inEnvironment says so where the surroundings that users have, and authors often lack, explain a finding.
func (p *Pass) inEnvironment(f report.Finding) report.Finding {
	source := p.plugin.Read(strings.TrimPrefix(f.File, p.plugin.Source.Prefix+"/"))
	home, _, hasSpace := strings.Cut(p.Home, " ")
	switch {
	case p.unset != "" && strings.Contains(f.Message, "undefined") && bytes.Contains(source, []byte(p.unset)):
		f.Message += fmt.Sprintf(" The variable %s was unset, as it is for most users.", p.unset)
		return f.WithFix("Ask the host for its home with `ctx.dshHomePath(...)`, and do not read %s.", p.unset)
	case hasSpace && strings.Contains(f.Message, (&url.URL{Path: p.Home}).EscapedPath()):
		f.Message += " The path is still encoded as in a URL: the home folder has a space and Chinese letters in its name, as many users' do."
		return f.WithFix("Turn a URL into a path with `fileURLToPath(url)` or use `import.meta.dirname`; `url.pathname` is no path.")
	case hasSpace && strings.Count(f.Message, home) > strings.Count(f.Message, p.Home):
		f.Message += " The path was cut at a space: the home folder has one in its name, as many users' do."
		return f.WithFix("Pass paths to `execFile` or `spawn` as arguments, or quote them for the shell.")
	}
	return f
}
