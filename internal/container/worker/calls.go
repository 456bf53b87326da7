package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

const quotedBytes = 500

func (l *lifecycle) makeDeclaredCalls(ctx context.Context) error {
	for i, call := range l.Scenario.Exercise {
		result, err := ask(ctx, l, "during the call of "+call.Tool, func(ctx context.Context) (dsh.CallResult, error) {
			return l.live.Call(ctx, call, !l.live.turnsWork)
		})
		refusal, refused := errors.AsType[dsh.Refusal](err)
		if err != nil && !refused {
			return err
		}
		if l.role != asSubject { // the old version is only being used; the expectations are the new one's
			continue
		}
		l.seen.noteResult(l, "the result of "+call.Tool, result)
		assertion := report.Assertion{ID: fmt.Sprintf("exercise.%s.%d", call.Tool, i+1), Message: "the call gives what is expected", Actual: words.Cut(result.Text, quotedBytes)}
		if call.Expect.Contains != "" || call.Expect.Value.Set || call.Expect.Error {
			assertion.Expected = call.Expect
		}
		switch {
		case refused:
			l.verify(assertion, report.CallFailed.Errorf("The call of %s could not be made: %v.", call.Tool, refusal))
		case slices.Contains(l.seen.missing, "tool "+call.Tool): // reported in register
			assertion.Status, assertion.Message = report.StatusUnsupported, "the tool is not there"
			l.assert(assertion)
		default:
			l.verify(assertion, l.judgeCall(i, call, result)...)
		}
	}
	return nil
}

func (l *lifecycle) judgeCall(index int, call scenario.Call, result dsh.CallResult) []report.Finding {
	declaredAt := l.inScenario(fmt.Sprintf("exercise.%d", index))
	wrong := func(format string, args ...any) []report.Finding {
		return []report.Finding{report.WrongAnswer.Errorf("Call %d, of %s, %s.", index+1, call.Tool, fmt.Sprintf(format, args...)).
			At(cmp.Or(l.trial.AtTool(call.Tool, l.live.inventory), declaredAt))}
	}
	switch expect := call.Expect; {
	case result.NoSuchTool():
		_, tools := l.live.names()
		return []report.Finding{missingName("tool", call.Tool, tools, nil).At(declaredAt)}
	case !result.Answered || !result.Completed():
		return []report.Finding{l.trial.TurnFailure("The turn that calls "+call.Tool, result)}
	case result.IsError && (!expect.Error || result.OutputRefused()):
		failure := l.trial.CallFailure(result, l.live.inventory)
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
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return words.Cut(strings.TrimSpace(text.String()), quotedBytes)
}
