package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// limitations says what each observer and check cannot see, even when it runs.
var limitations = map[string][]string{
	"filesystem": {
		"Sees the DSH home, the workspace, the user's home and the temp directory between steps; a file that comes and goes within one is unseen.",
		"Does not compare the content of the host's own data files, and cannot tell a name that looks like one of the host's from it.",
	},
	"process": {"Sees the processes that are alive after an install or after the host has stopped, not those that ended before."},
	"ports":   {"Sees listening TCP ports at the end of the exercise and after the host has stopped; not UDP or Unix sockets."},
	"network": {
		"Sees all that goes through the proxy, and the sockets and look-ups of the host's main thread; a child process or worker thread that bypasses the proxy is blocked but unseen.",
		"Sees the destinations of TLS connections, not their content.",
	},
	"canary":   {"Finds the value as text, base64 or hex in logs, files, tool results, responses and unencrypted requests; not once it is compressed or encrypted."},
	"turn":     {"A few turns with a scripted model; hooks for events that they do not cause, and real model output, are not exercised."},
	"sessions": {"Opens only the sessions of this run's turns."},
	"toggle": {
		"Sees the routes, tools, services, timers, servers, watchers, threads, child processes and listeners that the plugin or its libraries made; beside a companion, only those with the plugin's own code on the stack.",
	},
	"use": {
		"Input is guessed, so a wrong answer goes unseen, and so does code behind a key, a program, the network or a particular value.",
		"Time passes for up to a day, and not while a child process, a thread or a socket of the plugin's is open.",
	},
	"browser": {"One tab of headless Chromium. Nothing is hovered, dragged or uploaded, and slots that need other state than pressing and typing bring about are not drawn."},
}

// gap is why an observer or a check did not look.
type gap struct {
	kind   gapKind
	reason string
}

type gapKind int

const (
	// notApplicable: there is nothing to look at.
	notApplicable gapKind = iota + 1
	// unavailable: the profile, the machine or a plugin rules it out. That is an error only where it is required.
	unavailable
	// lapsed: dsh-test does not know this host well enough. That is never a pass.
	lapsed
)

// Uncovered returns the coverage of observers or checks that have not looked yet.
func Uncovered(modes map[string]scenario.Mode) map[string]report.Coverage {
	all := map[string]report.Coverage{}
	for key, mode := range modes {
		all[key] = report.Uncovered(string(mode), limitations[key]...)
	}
	return all
}

func (a *Attempt) mode(key string) scenario.Mode {
	return cmp.Or(a.Scenario.Checks.ByName()[key], a.Scenario.Observers.ByName()[key])
}

func (p *Pass) cover(key string, available bool, notes ...string) {
	if p.result.Coverage == nil {
		p.result.Coverage = map[string]report.Coverage{}
	}
	p.result.Coverage[key] = report.Coverage{Available: available, Mode: string(p.mode(key)), Limitations: slices.Concat(notes, limitations[key])}
}

// observes reports whether an observer or a check is on, and notes that it has looked.
func (p *Pass) observes(key string, extraLimits ...string) bool {
	if p.mode(key) != scenario.Off {
		p.cover(key, true, extraLimits...)
	}
	return p.mode(key) != scenario.Off
}

// skip says why the check at work cannot judge this run.
func (p *Pass) skip(kind gapKind, format string, args ...any) {
	p.gap = gap{kind, fmt.Sprintf(format, args...)}
}

// noteCoverage records how far a check under `checks` got.
func (p *Pass) noteCoverage(record facts.Record) {
	_, noted := p.result.Coverage[p.key]
	switch {
	case p.key == "" || noted:
	case p.gap != gap{}:
		p.disclose(p.key, p.gap)
	case (len(record.Seen) > 0 || record.Interruption != nil) && (record.Check == p.key || p.key == "browser"): // the first step of a check speaks for it
		p.observes(p.key)
	}
}

// disclose records a gap, which is an error where a pass would mislead.
func (p *Pass) disclose(key string, g gap) {
	mode := p.mode(key)
	if mode == scenario.Off {
		return
	}
	if g.kind == notApplicable {
		p.cover(key, false, report.NotRun+g.reason+".")
		return
	}
	p.cover(key, false, strings.ToUpper(g.reason[:1])+g.reason[1:]+".")
	assertion := report.Assertion{ID: "coverage." + key, Status: report.StatusUnsupported, Message: g.reason}
	switch {
	case g.kind == lapsed:
		p.verify(assertion, report.CoverageMissing.Errorf("The check %q cannot run: %s.", key, g.reason).
			WithFix("This is not the plugin's fault. Upgrade dsh-test, or test on another host. To go without this check, add to dsh-testkit.yaml:\nchecks:\n  %s: off", key))
	case mode == scenario.Required || key == "browser" && p.Scenario.Browser.Declared():
		p.verify(assertion, report.CoverageMissing.Errorf("The scenario requires %q, which is unavailable: %s.", key, g.reason))
	}
}
