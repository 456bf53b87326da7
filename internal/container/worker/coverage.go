package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// What each observer and check cannot see, even when it runs.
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
	"turn":     {"One turn with a scripted model and one built-in tool; hooks for other events, and real model output, are not exercised."},
	"sessions": {"Opens only the sessions of this run's turns."},
	"toggle": {
		"Sees the routes, tools, services, timers, servers, watchers, threads, child processes and process or Cordis listeners that the plugin or its libraries made; beside a companion, only those with the plugin's own code on the stack.",
		"Work put off by more than 3 s does not get to run.",
	},
	"browser": {"One visit in headless Chromium: the start page, a session and the plugin's settings; slots that need other state are registered but not drawn."},
}

// A gap is why a check cannot run here. It makes a required check unsupported.
type gap string

func (g gap) Error() string { return string(g) }

// notApplicable is why a check has nothing to look at.
type notApplicable string

func (n notApplicable) Error() string { return string(n) }

func (l *lifecycle) startCoverage() {
	l.report.ObserverCoverage = uncovered(l.Scenario.Observers.ByName())
	l.report.CheckCoverage = uncovered(l.Scenario.Checks.ByName())
}

func uncovered(modes map[string]scenario.Mode) map[string]report.Coverage {
	all := map[string]report.Coverage{}
	for name, mode := range modes {
		all[name] = report.Uncovered(string(mode), limitations[name]...)
	}
	return all
}

func (l *lifecycle) coverageOf(name string) map[string]report.Coverage {
	if _, isCheck := l.report.CheckCoverage[name]; isCheck {
		return l.report.CheckCoverage
	}
	return l.report.ObserverCoverage
}

func (l *lifecycle) mode(name string) scenario.Mode {
	return scenario.Mode(l.coverageOf(name)[name].Mode)
}

// observes reports whether an observer is on, and notes that it has looked.
func (l *lifecycle) observes(name string, extraLimits ...string) bool {
	if l.mode(name) == scenario.Off {
		return false
	}
	if l.aside == nil {
		l.coverageOf(name)[name] = report.Coverage{Available: true, Mode: string(l.mode(name)), Limitations: slices.Concat(extraLimits, limitations[name])}
	}
	return true
}

func (l *lifecycle) disclose(name, reason string) {
	if l.aside == nil {
		l.coverageOf(name)[name] = report.Coverage{Mode: string(l.mode(name)), Limitations: append([]string{reason}, limitations[name]...)}
	}
}

// unavailable discloses a gap, which is an error where the scenario depends on the observer or check.
func (l *lifecycle) unavailable(name, reason string) {
	if l.mode(name) == scenario.Off {
		return
	}
	l.disclose(name, strings.ToUpper(reason[:1])+reason[1:]+".")
	if l.mode(name) == scenario.Required || name == "browser" && l.Scenario.Browser.Declared() {
		l.assert(report.Assertion{ID: "coverage." + name, Status: report.StatusUnsupported, Message: reason})
		l.add(report.CoverageMissing.Errorf("The scenario requires %q, which is unavailable: %s.", name, reason))
	}
}

// check runs one of the deeper checks. A failure without the plugin under test makes the check a gap instead.
func (l *lifecycle) check(ctx context.Context, name, claim string, run func(context.Context) ([]report.Finding, error)) error {
	if l.mode(name) == scenario.Off {
		return nil
	}
	if reason := l.control.Gaps[name]; reason != "" {
		l.unavailable(name, reason)
		return nil
	}
	findings, err := run(ctx)
	if reason, ok := errors.AsType[notApplicable](err); ok {
		if !l.coverageOf(name)[name].Available {
			l.disclose(name, report.NotRun+string(reason)+".")
		}
		return nil
	}
	if l.isLearning() {
		return l.learnGap(ctx, name, errorsIn(findings), err)
	}
	if reason, ok := errors.AsType[gap](err); ok {
		l.unavailable(name, string(reason))
		return nil
	}
	if !l.coverageOf(name)[name].Available {
		l.observes(name)
	}
	if err == nil {
		l.verify(report.Assertion{ID: "check." + name, Message: claim}, findings...)
	}
	return err
}

func (l *lifecycle) learnGap(ctx context.Context, name string, failures []report.Finding, err error) error {
	cause := err
	if cause == nil && len(failures) > 0 {
		cause = failures[0]
	}
	if cause == nil || ctx.Err() != nil {
		return err
	}
	without := "on DSH " + l.HostVersion + " even for a bundle that does nothing"
	if l.role == asCompanions {
		without = "with the companions alone"
	}
	l.control.Gaps[name] = fmt.Sprintf("it does not work %s (%s)", without, strings.TrimSuffix(cause.Error(), "."))
	if _, isGap := errors.AsType[gap](err); err == nil || isGap {
		return nil
	}
	// The check took the host down with it, and the other checks still need their control.
	l.discardHosts()
	if err := l.startHost(ctx, l.stepName("boot")+"-after-"+name); err != nil {
		return err
	}
	return l.refreshInventory(ctx)
}
