package dsh

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

var (
	turnEvent      = regexp.MustCompile(`^(agent|tools|llm|system-prompt)/`)
	failedListener = regexp.MustCompile(`(?s)([\w-]+/[\w/-]+)"? listener (?:threw|rejected): (.*)`)
)

// CallBuiltIn calls a harmless tool of the host's: in an agent turn, or, with direct, straight through the tool pipeline.
func (i *Instance) CallBuiltIn(ctx context.Context, direct bool) (facts.Call, error) {
	return i.call(ctx, "callBuiltIn", map[string]any{"direct": direct})
}

// Call makes a declared call in the same way.
func (i *Instance) Call(ctx context.Context, call scenario.Call, direct bool) (facts.Call, error) {
	return i.call(ctx, "call", map[string]any{"tool": call.Tool, "arguments": call.Arguments, "direct": direct})
}

// call takes a refusal for a fact about the call.
func (i *Instance) call(ctx context.Context, command string, request any) (facts.Call, error) {
	answer, err := ask[reportedCall](ctx, i, command, request)
	if refusal, ok := errors.AsType[facts.Refusal](err); ok {
		return facts.Call{Refusal: refusal}, nil
	}
	return i.callOf(answer), err
}

// reportedCall is a call as the probe sends it.
type reportedCall struct {
	facts.Call
	ErrorCode string
	Warnings  []string
}

func (i *Instance) callOf(answer reportedCall) facts.Call {
	call := answer.Call
	call.NoSuchTool, call.OutputRefused = answer.ErrorCode == "UNKNOWN_TOOL", answer.ErrorCode == "INVALID_TOOL_OUTPUT"
	if call.IsError {
		call.Text = i.host.Tidy(call.Text)
	}
	for n, hook := range call.Hooks {
		call.Hooks[n].InTurn = turnEvent.MatchString(hook.Event)
	}
	for _, warning := range answer.Warnings {
		if match := failedListener.FindStringSubmatch(warning); match != nil {
			call.Swallowed = append(call.Swallowed, facts.Swallowed{Event: match[1], Message: i.host.Tidy(strings.TrimSuffix(match[2], "."))})
		}
	}
	return call
}
