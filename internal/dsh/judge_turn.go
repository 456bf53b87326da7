package dsh

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

var (
	needsARealModel = regexp.MustCompile(`MISSING_CREDENTIAL|NO_ADAPTER`)
	turnEvent       = regexp.MustCompile(`^(agent|tools|llm|system-prompt)/`)
	eventType       = regexp.MustCompile(`event type "(.+?)"`)
	sessionID       = regexp.MustCompile(`(session )?"?session-[0-9a-f-]{36}"?`)
	failedListener  = regexp.MustCompile(`(?s)([\w-]+/[\w/-]+)"? listener (?:threw|rejected): (.*)`)
	rawLogHint      = regexp.MustCompile(` \(raw log: .*`)
)

// Rerouted reports whether a plugin sent the turn to a real model instead of the scripted one, so that it shows nothing.
func (r CallResult) Rerouted() bool {
	return !r.Requested && slices.ContainsFunc(r.EndingFailures, func(f Failure) bool { return needsARealModel.MatchString(f.Code) })
}

// Completed reports whether the turn, if there was one, ran to its end.
func (r CallResult) Completed() bool { return r.Session == "" || r.Ending == "completed" }

// NoSuchTool reports whether the host does not know the tool that was called.
func (r CallResult) NoSuchTool() bool { return r.ErrorCode == "UNKNOWN_TOOL" }

// OutputRefused reports whether the tool ran and the host rejected what it returned.
func (r CallResult) OutputRefused() bool { return r.ErrorCode == "INVALID_TOOL_OUTPUT" }

// CheckTurn judges the turn that calls a built-in tool. A plugin may deny that tool; it may not throw.
func (t *Trial) CheckTurn(turn CallResult) (report.Finding, bool) {
	switch {
	case !turn.Completed():
		return t.TurnFailure("An agent turn", turn), true
	case len(turn.Thrown) > 0:
		return t.turnBroken("The built-in tool "+turn.Tool+" fails", turn.Thrown, turn.Hooks), true
	case turn.Dispatched && turn.IsError && !turn.NoSuchTool():
		return t.turnBroken("The built-in tool "+turn.Tool+" fails", []Failure{{Message: turn.Text}}, turn.Hooks), true
	}
	return report.Finding{}, false
}

// SwallowedErrors warns of the plugin's listeners that failed in a turn that went on.
// The host names only the event, so one that a companion also listens to is left alone.
func (t *Trial) SwallowedErrors(turn CallResult) []report.Finding {
	var findings []report.Finding
	reported := map[string]bool{}
	for _, warning := range turn.Swallowed {
		match := failedListener.FindStringSubmatch(warning)
		if match == nil || reported[match[1]] {
			continue
		}
		event, cause := match[1], t.tidy(strings.TrimSuffix(match[2], "."))
		hooks := slices.DeleteFunc(slices.Clone(turn.Hooks), func(h Held) bool { return h.Name != event })
		if len(hooks) == 0 || slices.ContainsFunc(hooks, func(h Held) bool { return h.Origin.Owner != t.Plugin.Name }) {
			continue
		}
		reported[event] = true
		findings = append(findings, report.ListenerFailed.Warnf("A listener of %s fails during an agent turn: %s.", event, cause).At(t.At(&hooks[0].Origin)))
	}
	return findings
}

// TurnFailure explains a turn that did not complete.
func (t *Trial) TurnFailure(what string, turn CallResult) report.Finding {
	failures := slices.Concat(turn.Thrown, turn.EndingFailures)
	if len(failures) == 0 {
		failures = []Failure{{Message: "it ended as " + cmp.Or(turn.Ending, "never started")}}
	}
	return t.turnBroken(what+" fails", failures, turn.Hooks)
}

// AgentFailure explains an agent that could not be created or run.
func (t *Trial) AgentFailure(refusal Refusal, notes Notes) report.Finding {
	if finding, ok := t.explain(refusal, notes); ok && finding.Code == report.NameTaken {
		return finding
	}
	return t.turnBroken("Starting an agent and its turn fails", refusal, nil)
}

func (t *Trial) turnBroken(what string, failures []Failure, hooks []Held) report.Finding {
	cause, at := t.quote(failures)
	if copies := t.hostCopies(); at.File == "" && len(copies) > 0 {
		return t.secondCopy(copies, strings.ToLower(what[:1])+what[1:]+": "+cause)
	}
	finding := report.TurnFailed.Errorf("%s with %s installed: %s.", what, t.Plugin.Name, cause).At(at)
	// A hook that returns the wrong thing makes the host's own code throw.
	if first := slices.IndexFunc(hooks, func(h Held) bool { return h.Origin.Owner == t.Plugin.Name && turnEvent.MatchString(h.Name) }); at.File == "" && first >= 0 {
		finding.Message += " The plugin hooks " + hooks[first].Name + "."
		finding = finding.At(t.At(&hooks[first].Origin))
	}
	return finding
}

// CallFailure explains a declared call that ended in an error.
func (t *Trial) CallFailure(call CallResult, inventory *Inventory) report.Finding {
	cause, at := t.tidy(words.Cut(strings.TrimSuffix(strings.TrimPrefix(call.Text, "Error: "), "."), 1000)), report.Position{}
	if len(call.Thrown) > 0 {
		_, at = t.quote(call.Thrown)
	}
	at = cmp.Or(at, t.AtTool(call.Tool, inventory))
	if call.OutputRefused() {
		return report.OutputInvalid.Errorf("The host refused the result: %s.", cause).At(at)
	}
	if finding, ok := t.explain(call.Thrown, Notes{}); ok && finding.Code != report.BootFailed {
		return finding
	}
	return report.CallFailed.Errorf("The call of %s failed: %s.", call.Tool, cause).At(at)
}

// AtTool returns the line that registered a tool of the plugin's.
func (t *Trial) AtTool(name string, inventory *Inventory) report.Position {
	for _, tool := range inventory.Tools {
		if tool.Name == name {
			return t.At(tool.Origin)
		}
	}
	return report.Position{}
}

// SessionFailure explains a stored session that does not open. when says at which point of the lifecycle.
func (t *Trial) SessionFailure(refusal Refusal, when string) report.Finding {
	cause, _ := t.quote(refusal)
	cause = sessionID.ReplaceAllString(rawLogHint.ReplaceAllString(cause, ""), "the session")
	finding := report.SessionUnreadable.Errorf("A session saved with the plugin no longer opens %s: %s.", when, cause)
	if match := eventType.FindStringSubmatch(cause); match != nil {
		finding = finding.At(t.atName(match[1]))
	}
	return finding
}
