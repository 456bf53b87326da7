package judge_test

import (
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/shared/report"
)

func thrown(cause facts.Cause) []facts.Failure {
	return []facts.Failure{{Message: "boom", HasStack: true, Frames: boom[0].Frames, Cause: cause}}
}

func greet(use facts.Use) facts.Use {
	use.Kind, use.Name, use.Input, use.Outcome = facts.KindTool, "greet", map[string]any{}, facts.Done
	return use
}

func TestUse_FailsOnlyWhatAGuessCannotExplain(t *testing.T) {
	guessed := func(use facts.Use) []replay.Step { return saw(judge.Use, facts.Uses{use}) }
	throws := func(cause facts.Cause, freeText bool) []replay.Step {
		return guessed(greet(facts.Use{Failures: thrown(cause), FreeText: freeText}))
	}
	engine, undefined := facts.Cause{Kind: facts.EngineError}, thrown(facts.Cause{Kind: facts.UndefinedName})
	lodash := facts.Cause{Kind: facts.PackageMissing, Name: "lodash", Of: "lodash", Importer: "sample/index.js"}
	asset := facts.Cause{Kind: facts.AssetMissing, File: "sample/a.txt"}
	play(t, map[string]rule{
		"its own refusal":        {throws(facts.Cause{}, false), "", "", nil},
		"a missing program":      {throws(facts.Cause{Kind: facts.ProgramMissing}, false), "", "", nil},
		"engine error":           {throws(engine, false), report.UseFailed, `tool: "greet"`, nil},
		"engine error with text": {throws(engine, true), report.UseDoubtful, "index.js:3", nil},
		"undefined name":         {throws(facts.Cause{Kind: facts.UndefinedName}, true), report.UseFailed, "boom", nil},
		"missing package":        {throws(lodash, true), report.DependencyUndeclared, "lodash", nil},
		"optional package":       {throws(lodash, true), "", "", func(s *replay.Script) { s.Plugin.OptionalDependencies = map[string]string{"lodash": "*"} }},
		"a file nobody has":      {throws(asset, true), "", "", nil},
		"a file not packed":      {throws(asset, true), report.FileNotPacked, "a.txt", func(s *replay.Script) { s.Files["a.txt"] = "a" }},
		"output refused":         {guessed(greet(facts.Use{Refused: "not a string"})), report.OutputInvalid, "not a string", nil},
		"exits on purpose":       {guessed(greet(facts.Use{Ending: &facts.Ending{}})), "", "", nil},
		"crashes the host":       {guessed(greet(facts.Use{Ending: &facts.Ending{Fatal: boom}})), report.HostCrashed, "guessed use of the tool greet", nil},
		"a route":                {guessed(facts.Use{Kind: facts.KindRoute, Name: "/a", Input: "GET", Failures: undefined}), report.UseFailed, "The route GET /a", nil},
		"a command":              {guessed(facts.Use{Kind: facts.KindCommand, Name: "a", Input: "/a", Failures: undefined}), report.UseFailed, "The command `/a`", nil},
		"a skill":                {guessed(facts.Use{Kind: facts.KindSkill, Name: "a", Refused: "no body"}), report.UseFailed, "The skill a is refused", nil},
		"a long timer":           {saw(judge.Day, facts.Day{Ending: &facts.Ending{Fatal: boom}}), report.HostCrashed, "long timer", nil},
		"nothing was used": {saw(judge.Usage, facts.Functions{Loaded: 5, Ran: 1}, replay.Saw(judge.Settled, facts.Listing{Inventory: holding()}), replay.Saw(judge.Turn, facts.Call{})),
			report.NothingUsed, "starts and stops", nil},
	})
}

func TestUseAgain_BlamesWhatWorkedBefore(t *testing.T) {
	works, breaks := greet(facts.Use{FreeText: true}), greet(facts.Use{FreeText: true, Failures: thrown(facts.Cause{Kind: facts.EngineError})})
	again := func(use facts.Use, before ...facts.Use) []replay.Step {
		return saw(judge.UseAgain, facts.UsesAgain{After: "a restart", Uses: facts.Uses{use}}, replay.Saw(judge.Use, facts.Uses(before)))
	}
	play(t, map[string]rule{
		"still works":  {again(works, works), "", "", nil},
		"now breaks":   {again(breaks, works), report.UseFailed, "After a restart, and not before", nil},
		"now refuses":  {again(greet(facts.Use{Failures: boom}), works, works), report.UseDoubtful, "After a restart", nil},
		"broke before": {again(breaks, breaks), report.UseDoubtful, "boom", nil},
	})
}

func TestConversation(t *testing.T) {
	broken := facts.Conversation{Turns: []facts.NamedTurn{{What: "A second turn", Call: facts.Call{Session: "s", Ending: "error", Thrown: boom}}}}
	repeated := facts.Conversation{RepeatedIDs: []string{"note"}}
	play(t, map[string]rule{
		"a later turn fails": {saw(judge.Conversation, broken), report.TurnFailed, "A second turn fails", nil},
		"it fails anyway":    {saw(judge.Conversation, broken, replay.Saw(judge.Conversation, broken).By(facts.Control)), "", "", nil},
		"a repeated id":      {saw(judge.Conversation, repeated), report.MessageIDRepeated, `"note"`, nil},
		"the host's own id":  {saw(judge.Conversation, repeated, replay.Saw(judge.Conversation, repeated).By(facts.Control)), "", "", nil},
	})
}

func TestStoredData(t *testing.T) {
	dies := facts.Restart{Boot: facts.Boot{Ending: &facts.Ending{Code: 1, Fatal: boom}}}
	declares := func(s *replay.Script) { s.Scenario.Allow.Residue = []string{"dsh-home/notes/**"} }
	loses := func(name string) []replay.Step { return saw(judge.StoredData, facts.StoredData{Lost: []string{name}}) }
	play(t, map[string]rule{
		"starts again":            {saw(judge.Restart, facts.Restart{Boot: facts.Boot{Inventory: holding()}}), "", "", nil},
		"starts only once":        {saw(judge.Restart, dies), report.BootFailed, "On a second start", nil},
		"chokes on a guess":       {saw(judge.Restart, dies, replay.Saw(judge.Use, facts.Uses{greet(facts.Use{FreeText: true})})), report.UseDoubtful, "Guessed input", nil},
		"an update loses notes":   {loses("dsh-home/notes/a.md"), report.DataLost, "dsh-home/notes/a.md", declares},
		"an update drops a cache": {loses("dsh-home/notes/cache.json"), "", "", declares},
	})
}
