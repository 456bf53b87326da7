package judge

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const quotedBytes = 500

// Calls judges the scenario's tool calls. Its expectations are the new version's, so the old one is only being used.
var Calls = define("calls", func(p *Pass, results []facts.Call) {
	if p.role != facts.Subject {
		return
	}
	for i, result := range results {
		call := p.Scenario.Exercise[i]
		if result.Dispatched && !result.NoSuchTool && p.ownerOf(facts.KindTool, call.Tool) == "" {
			p.countUse(facts.KindTool, call.Tool, "")
		}
		assertion := report.Assertion{ID: fmt.Sprintf("exercise.%s.%d", call.Tool, i+1), Message: "the call gives what is expected", Actual: words.Cut(result.Text, quotedBytes)}
		if call.Expect.Contains != "" || call.Expect.Value.Set || call.Expect.Error {
			assertion.Expected = call.Expect
		}
		if result.NoSuchTool && slices.Contains(p.Scenario.Expect.Tools, call.Tool) { // the register stage has said so
			assertion.Status, assertion.Message = report.StatusUnsupported, "the tool is not there"
			p.verify(assertion)
		} else {
			p.verify(assertion, p.judgeCall(i, call, result)...)
		}
	}
	if len(results) > 0 {
		p.mention(words.Count(len(results), "declared call"))
	}
})

func (p *Pass) judgeCall(index int, call scenario.Call, result facts.Call) []report.Finding {
	declaredAt := p.inScenario("exercise.%d", index)
	wrong := func(format string, args ...any) []report.Finding {
		return []report.Finding{report.WrongAnswer.Errorf("Call %d, of %s, %s.", index+1, call.Tool, fmt.Sprintf(format, args...)).
			At(cmp.Or(p.atTool(call.Tool), declaredAt))}
	}
	switch expect := call.Expect; {
	case result.Refusal != nil:
		return []report.Finding{report.CallFailed.Errorf("The call of %s could not be made: %v.", call.Tool, result.Refusal)}
	case result.NoSuchTool:
		return []report.Finding{missingName(facts.KindTool, call.Tool, p.inventory.ToolNames(), nil).At(declaredAt)}
	case !result.Answered || !result.Completed():
		return []report.Finding{p.turnFailure("The turn that calls "+call.Tool, result)}
	case result.IsError && (!expect.Error || result.OutputRefused):
		failure := p.callFailure(result)
		return []report.Finding{failure.At(cmp.Or(failure.Position(), declaredAt))}
	case !result.IsError && expect.Error:
		return wrong("should end in an error, and gave %s", quoted(result.Text))
	case !strings.Contains(result.Text, expect.Contains):
		return wrong("gave %s, which does not contain %s", quoted(result.Text), quoted(expect.Contains))
	case expect.Value.Set && !matches(expect.Value.Data, result.Value):
		return wrong("returned %s, which does not match %s", quoted(result.Value), quoted(expect.Value.Data))
	}
	return nil
}

// callFailure explains a call that ended in an error.
func (p *Pass) callFailure(call facts.Call) report.Finding {
	cause := words.Cut(strings.TrimSuffix(strings.TrimPrefix(call.Text, "Error: "), "."), 1000)
	_, at := p.quote(call.Thrown)
	at = cmp.Or(at, p.atTool(call.Tool))
	if call.OutputRefused {
		return report.OutputInvalid.Errorf("The host refused the result: %s.", cause).At(at)
	}
	if finding, ok := p.explain(call.Thrown); ok && finding.Code != report.BootFailed {
		return finding
	}
	return report.CallFailed.Errorf("The call of %s failed: %s.", call.Tool, cause).At(at)
}

// matches reports whether the actual JSON value has all that the expected one has. Lists match item by item.
func matches(expected, actual any) bool {
	switch want := expected.(type) {
	case map[string]any:
		got, ok := actual.(map[string]any)
		for key, value := range want {
			field, present := got[key]
			ok = ok && present && matches(value, field)
		}
		return ok
	case []any:
		got, ok := actual.([]any)
		return ok && slices.EqualFunc(want, got, matches)
	}
	return expected == actual
}

func quoted(value any) string {
	text, _ := json.Marshal(value, facts.Encoding) // it came from JSON
	return words.Cut(string(text), quotedBytes)
}
