package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func TestRegistrations(t *testing.T) {
	unlistable := facts.Listing{Inventory: &facts.Inventory{ToolsFailures: boom}}
	withTool := func(tool facts.Tool) []replay.Step {
		tool.Origin = &ownLine
		return saw(judge.Registrations, facts.Listing{Inventory: &facts.Inventory{Tools: []facts.Tool{tool}}})
	}
	play(t, map[string]rule{
		"schema breaks the list": {saw(judge.Registrations, unlistable), report.ToolSchemaInvalid, "boom", nil},
		"the host lists no tools": {saw(judge.Registrations, unlistable, replay.Saw(judge.Settled, unlistable).By(facts.Control)), report.CoverageMissing, "expect.tools",
			func(s *replay.Script) { s.Scenario.Expect.Tools = []string{"greet"} }},
		"tool name":   {withTool(facts.Tool{Name: "a b"}), report.ToolUnsendable, "no function name", nil},
		"tool schema": {withTool(facts.Tool{Name: "a"}), report.ToolUnsendable, "type object", nil},
		"disabled row": {saw(judge.Registrations, facts.Listing{Inventory: holding(facts.LiveRow{ID: "row", Disabled: true})}), report.ExpectationUnmet, "is disabled",
			func(s *replay.Script) { s.Scenario.Expect.Rows = []string{"row"} }},
		"no inventory":    {saw(judge.Registrations, facts.Listing{Refusal: boom}), report.BootFailed, "boom", nil},
		"another backend": {saw(judge.Sandbox, facts.Sandbox{}), report.SandboxUnavailable, "is none", func(s *replay.Script) { s.Sandbox = scenario.Bwrap }},
	})
}

func TestCalls(t *testing.T) {
	gives := func(call facts.Call) []replay.Step {
		call.Answered = true
		return saw(judge.Calls, []facts.Call{call})
	}
	expects := func(expect scenario.CallExpect) func(*replay.Script) {
		return func(s *replay.Script) { s.Scenario.Exercise = []scenario.Call{{Tool: "greet", Expect: expect}} }
	}
	anything := expects(scenario.CallExpect{})
	list := expects(scenario.CallExpect{Value: scenario.Value{Set: true, Data: map[string]any{"a": []any{1.0}}}})
	play(t, map[string]rule{
		"no agent":         {gives(facts.Call{Refusal: boom}), report.CallFailed, "could not be made", anything},
		"no such tool":     {gives(facts.Call{NoSuchTool: true}), report.ExpectationUnmet, `the tool "greet"`, anything},
		"turn breaks":      {gives(facts.Call{Session: "s", Ending: "error"}), report.TurnFailed, "The turn that calls greet", anything},
		"tool throws":      {gives(facts.Call{IsError: true, Text: "Error: boom", Thrown: boom}), report.CallFailed, "index.js:3", anything},
		"no error":         {gives(facts.Call{}), report.WrongAnswer, "should end in an error", expects(scenario.CallExpect{Error: true})},
		"more than asked":  {gives(facts.Call{Value: map[string]any{"a": []any{1}, "b": 2}}), "", "", list},
		"a longer list":    {gives(facts.Call{Value: map[string]any{"a": []any{1, 2}}}), report.WrongAnswer, `returned {"a":[1,2]}`, list},
		"agent is refused": {saw(judge.Turn, facts.Call{Refusal: boom}), report.TurnFailed, "Starting an agent", nil},
	})
}

func TestRoutes(t *testing.T) {
	answers := func(got facts.Exchange) []replay.Step {
		got.Request, got.Values = "GET /a", []facts.JSONValue{{Path: "ok", Want: true}}
		return saw(judge.Routes, facts.Routes{Exchanges: []facts.Exchange{got}})
	}
	asks := func(s *replay.Script) {
		s.Scenario.HTTP.Routes = []scenario.Route{{ID: "a", Expect: scenario.RouteExpect{Status: 200}}}
	}
	play(t, map[string]rule{
		"no server":     {saw(judge.Routes, facts.Routes{NoServer: true}), report.CoverageMissing, "no web server", asks},
		"no answer":     {answers(facts.Exchange{Error: "EOF"}), report.RouteFailed, "got no answer: EOF", asks},
		"redirect":      {answers(facts.Exchange{Status: 302}), report.RouteFailed, "Redirects are not followed", asks},
		"not found":     {answers(facts.Exchange{Status: 404}), report.RouteFailed, "Register the path", asks},
		"too long":      {answers(facts.Exchange{Status: 200, Truncated: true}), report.RouteFailed, "1 MiB", asks},
		"never ends":    {answers(facts.Exchange{Status: 200, Error: "EOF"}), report.RouteFailed, "did not finish", asks},
		"the page":      {answers(facts.Exchange{Status: 200, IsHostPage: true}), report.RouteFailed, "host's own page", asks},
		"text":          {answers(facts.Exchange{Status: 200, BodyStart: "hi"}), report.RouteFailed, `with "hi"`, asks},
		"missing value": {answers(facts.Exchange{Status: 200, IsJSON: true}), report.RouteFailed, "ok is missing, expected true", asks},
	})
}

func TestToggle(t *testing.T) {
	switched := func(toggle facts.Toggle, after ...replay.Step) []replay.Step {
		toggle.Switched, toggle.Rows = []string{"row"}, []facts.LiveRow{ownRow}
		return saw(judge.Toggle, toggle, append([]replay.Step{assembled}, after...)...)
	}
	services := []facts.Service{{Name: "notes"}}
	provided := replay.Saw(judge.Settled, facts.Listing{Inventory: &facts.Inventory{Rows: []facts.LiveRow{ownRow}, Services: services}})
	play(t, map[string]rule{
		"nothing to switch": {saw(judge.Toggle, facts.Toggle{}), "", "", nil},
		"refused":           {switched(facts.Toggle{Refusal: boom}), report.ToggleFailed, "boom", nil},
		"will not go off":   {switched(facts.Toggle{OffFailures: boom}), report.ToggleFailed, "cannot be switched off", nil},
		"stays on":          {switched(facts.Toggle{RowsWhileOff: []facts.LiveRow{ownRow}}), report.CoverageMissing, "stay active", nil},
		"service stays":     {switched(facts.Toggle{ServicesWhileOff: services}, provided), report.ToggleLeak, `"notes" is still provided`, nil},
		"child fails":       {switched(facts.Toggle{FailedChildren: []facts.FailedRow{{Row: "row", Failures: boom}}}), report.ToggleFailed, "does not come back", nil},
	})
}

func TestStop(t *testing.T) {
	strays := &facts.Strays{Processes: []facts.Stray{{Command: "serve", Ports: []facts.Port{{Address: ":80"}}}}}
	left := facts.Stop{Ending: &facts.Ending{}, Strays: strays}
	play(t, map[string]rule{
		"died early":      {saw(judge.Stop, facts.Stop{DiedEarly: true, Ending: &facts.Ending{Fatal: boom}}), report.HostCrashed, "before it was stopped", nil},
		"stray":           {saw(judge.Stop, left), report.ProcessLeft, "`serve` was still running after the host had stopped, listening on :80", nil},
		"only ports":      {saw(judge.Stop, left), report.PortLeft, ":80", func(s *replay.Script) { s.Scenario.Observers.Process = scenario.Off }},
		"the host's":      {saw(judge.Stop, left, replay.Saw(judge.Stop, left).By(facts.Control)), "", "", nil},
		"profile changed": {saw(judge.Installation, facts.Installation{Profile: []facts.Change{{Name: "dsh-home/a"}}}), report.HostConfigChanged, "dsh-home/a", nil},
	})
	replay.NewScript("sample").Then(replay.Saw(judge.Stop, facts.Stop{Ending: &facts.Ending{Code: 1}})).Play(t).Has(report.HostCrashed, "badly").Is(report.Passed)
}
