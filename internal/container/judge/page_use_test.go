package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/report"
)

const undefinedRead = "TypeError: Cannot read properties of undefined (reading 'rows')"

func throwing(message string, packages ...string) []facts.Thrown {
	return []facts.Thrown{thrownIn(message, packages...)}
}

func answered(path string, status int) []facts.Request {
	return []facts.Request{{Method: "POST", Path: path, Status: status, Fallback: status == 404, Caller: thrownIn("", badge)}}
}

func using(t *testing.T, use facts.PageUse) replay.Outcome {
	t.Helper()
	use.Clients, use.Routes = healthy().Clients, []facts.Held{{Name: "/medals/list", Origin: facts.Origin{Owner: badge}}}
	page.InterpretUse(&use)
	return visiting(healthy(), healthyControl()).Then(replay.Saw(judge.PageUse, use)).Play(t)
}

func TestPageUse_FailsOnlyWhatNoGuessExplains(t *testing.T) {
	for name, test := range map[string]struct {
		action   facts.PageAction
		code     report.Code
		severity report.Severity
	}{
		"a bad value":                   {facts.PageAction{Thrown: throwing(undefinedRead, badge)}, report.ClientError, report.Error},
		"a bad value after typing":      {facts.PageAction{Typed: true, Thrown: throwing(undefinedRead, badge)}, report.ClientError, report.Warning},
		"a bad name after typing":       {facts.PageAction{Typed: true, Thrown: throwing("ReferenceError: save is not defined", badge)}, report.ClientError, report.Error},
		"a missing method after typing": {facts.PageAction{Typed: true, Thrown: throwing("TypeError: api.save is not a function", badge)}, report.ClientError, report.Error},
		"a missing method after a 400": {
			facts.PageAction{Misses: answered("/medals/list", 400), Thrown: throwing("TypeError: rows.map is not a function", badge)}, report.ClientError, report.Warning,
		},
		"a bad value after a 502":      {facts.PageAction{Misses: answered("/medals/list", 502), Thrown: throwing(undefinedRead, badge)}, report.ClientError, report.Warning},
		"an error that has no author":  {facts.PageAction{Thrown: throwing(undefinedRead)}, report.ClientError, report.Warning},
		"a companion's error":          {action: facts.PageAction{Thrown: throwing(undefinedRead, companion)}},
		"a refusal":                    {action: facts.PageAction{Thrown: throwing("TypeError: A name is required", badge)}},
		"the closed network":           {action: facts.PageAction{Misses: answered("", 0), Thrown: throwing("TypeError: Failed to fetch", badge)}},
		"a route's own 404":            {action: facts.PageAction{Misses: answered("/medals/list/7", 404)}},
		"an absent sibling of a route": {facts.PageAction{Misses: answered("/api/medals/count", 404)}, report.RouteAbsent, report.Error},
		"a path named for the package": {facts.PageAction{Misses: answered("/dsh-badge/count", 404)}, report.RouteAbsent, report.Error},
		"a slip in a path":             {facts.PageAction{Misses: answered("/medal/list", 404)}, report.RouteAbsent, report.Error},
		"another plugin's path":        {facts.PageAction{Misses: answered("/dsh-ribbon/list", 404)}, report.RouteAbsent, report.Warning},
		"a crash": {
			facts.PageAction{Crashes: []facts.SlotEntry{{Name: "settings.section", Owner: badge, Crash: new(thrownIn("Error: no rows"))}}}, report.SlotCrashed, report.Error,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.action.Doing = `on pressing "Save"`
			result := using(t, facts.PageUse{Actions: []facts.PageAction{test.action, test.action}})
			if test.code == "" {
				result.Has("")
			} else if got := result.Has(test.code, `On pressing "Save"`).Findings[0]; got.Severity != test.severity {
				t.Errorf("got the %s %s", got.Severity, got.Message)
			}
		})
	}
}

func TestPageUse_BlamesAFreezeOnlyOnThePluginsScript(t *testing.T) {
	const step = `on pressing "Sort"`
	using(t, facts.PageUse{Unfinished: &facts.Unfinished{Step: step, Busy: new(thrownIn("", badge))}}).Has(report.PageTimeout, "froze").Is(report.Failed)
	using(t, facts.PageUse{Unfinished: &facts.Unfinished{Step: step}}).Has(report.PageTimeout, "was not used").Is(report.Passed)
	starved := using(t, facts.PageUse{Unfinished: &facts.Unfinished{Step: step, Starved: true}}).Has(report.PageTooSlow)
	if exit := starved.Verdict.ExitCode(); exit != 3 {
		t.Errorf("a busy machine gives exit %d", exit)
	}
}

func TestPageUse_LapsesWhereTheControlCannotBeUsed(t *testing.T) {
	for want, control := range map[string]facts.PageUse{"slash menu": {}, "could not be pressed": {MenuOpened: true}} {
		s := replay.NewScript(badge).Then(replay.Saw(judge.PageUse, control).By(facts.Control), replay.Missed(judge.PageUse, nil))
		s.Play(t).Has(report.CoverageMissing, want).Is(report.Unsupported)
	}
}
