package judge_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/dev/replay"
	"github.com/org/dsh-testkit/internal/dsh/page"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const (
	badge     = "@acme/dsh-badge"
	companion = "dsh-ribbon"
	theme     = "@deepseek-ai/dsh-client-ui-theme"
)

const badgeClient = `load({
  id: 'badge',
  inject: ["slot"],
  section: 'models',
})`

// visiting is an attempt in which the badge, beside a companion, and the control have each had their page visited.
func visiting(seen, control *facts.Page) *replay.Script {
	s := replay.NewScript(badge)
	s.Plugin.Bundle.HasClient, s.Plugin.Bundle.Client, s.Files["lib/client.js"] = true, "lib/client.js", badgeClient
	page.Interpret(seen)
	page.Interpret(control)
	return s.Then(replay.Packed(facts.Companions, replay.NewPlugin(companion)), replay.Saw(judge.Page, *control).By(facts.Control), replay.Saw(judge.Page, *seen))
}

// healthyControl is a page on which the control's section was drawn.
func healthyControl() *facts.Page {
	f := healthy()
	f.Clients = []facts.Client{{Name: "control", State: facts.Active}, f.Clients[2]}
	f.Slots = []facts.SlotEntry{{Name: "settings.section", Owner: "control", Rendered: true}}
	return f
}

// gapsOf leaves out the limitation that always stands.
func gapsOf(o replay.Outcome) []string {
	all := o.CheckCoverage["browser"].Limitations
	return all[:len(all)-1]
}

// healthy is a page on which the subject, a companion and a client of the host's are active, in that order.
func healthy() *facts.Page {
	f := &facts.Page{Screen: facts.Screen{Mounted: true, Services: []string{"slots", "sessions"}}}
	for _, name := range []string{badge, companion, theme} {
		f.Clients = append(f.Clients, facts.Client{Name: name, Scripts: []facts.Span{{URL: "http://127.0.0.1:4000/plugins/" + name + "/client.js?rev=0a1b", FirstLine: 1}}, State: facts.Active, Registered: []string{name}})
	}
	return f
}

// thrownIn is an error whose stack passes through line 7 of each package's client, innermost first.
func thrownIn(message string, packages ...string) facts.Thrown {
	stack := "    at get (http://127.0.0.1:4000/assets/index.js:10:3047)\n"
	for _, name := range packages {
		stack += fmt.Sprintf("    at new apply (http://127.0.0.1:4000/plugins/%s/client.js?rev=0a1b:7:19)\n", name)
	}
	return facts.Thrown{Message: message, Stack: stack}
}

// kill marks the page as dead, with the given client in that state and having registered those ids.
func kill(f *facts.Page, client int, state facts.State, registered ...string) {
	f.Mounted, f.Clients[client].State, f.Clients[client].Registered = false, state, registered
}

const sectionTaken = `Error: list slot "settings.section" already has an entry with id "models"`

func TestPage_GivesOneFindingPerCause(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(f *facts.Page)
		code    report.Code
		line    int
		says    string
	}{
		"wrong id, although the page blames the owner of that id": {func(f *facts.Page) {
			kill(f, 0, "absent", "badge")
			f.Uncaught = []facts.Thrown{thrownIn("Error: duplicate factory registration", theme)}
		}, report.ClientFailed, 2, `id: "@acme/dsh-badge",`},
		"plain ES module": {func(f *facts.Page) {
			kill(f, 0, "absent")
			f.Uncaught = []facts.Thrown{{Message: "SyntaxError: Unexpected token 'export'", Stack: "    at http://127.0.0.1:1/plugins/" + badge + "/client.js?rev=0a1b:3:1"}}
		}, report.ClientFailed, 3, `load({ id: "@acme/dsh-badge"`},
		"syntax error": {func(f *facts.Page) {
			kill(f, 0, "absent")
			f.Uncaught = []facts.Thrown{thrownIn("SyntaxError: Unexpected token '='", badge)}
		}, report.ClientFailed, 7, "stops before it registers"},
		"no registration": {func(f *facts.Page) {
			kill(f, 0, "absent")
			f.ScreenText = `loaded without registering "@acme/dsh-badge"`
		}, report.ClientFailed, 0, "never calls"},
		"unknown module": {func(f *facts.Page) {
			kill(f, 0, "absent", badge)
			f.Failures = []facts.ClientFailure{{Owner: badge, Phase: "factory", Error: thrownIn(`require("clsx") missed the module table`, badge)}}
		}, report.ClientFailed, 7, "Bundle that module"},
		"misnamed service": {func(f *facts.Page) {
			kill(f, 0, facts.Pending, badge)
			f.Clients[0].WaitsFor = []string{"slot"}
		}, report.ClientFailed, 3, `Did you mean "slots"?`},
		"the host's client loses a name to the subject": {func(f *facts.Page) {
			kill(f, 2, "failed", theme)
			f.Failures = []facts.ClientFailure{{Owner: theme, Phase: "apply", Error: thrownIn(sectionTaken, theme)}}
		}, report.ClientFailed, 4, "but @acme/dsh-badge took a name"},
		"a companion loses a name later": {func(f *facts.Page) {
			f.Uncaught = []facts.Thrown{thrownIn(sectionTaken, companion)}
		}, report.ClientError, 4, "took a name"},
		"the subject waits for a broken companion": {func(f *facts.Page) {
			kill(f, 0, facts.Pending, badge)
			f.Clients[0].WaitsFor = []string{"ribbons"}
			kill(f, 1, "failed", companion)
			f.Failures = []facts.ClientFailure{{Owner: companion, Phase: "apply", Error: thrownIn("Error: boom", companion)}}
		}, report.CompanionBroken, 0, companion},
		"client not offered": {func(f *facts.Page) { f.Clients = f.Clients[1:] }, report.ClientFailed, 0, "dsh.client.platform"},
		"busy loop": {func(f *facts.Page) {
			f.Unfinished = &facts.Unfinished{Step: "loading", Limit: 5000, Busy: new(thrownIn("", badge))}
		}, report.PageTimeout, 7, "after 5s"},
		"apply hangs": {func(f *facts.Page) {
			kill(f, 0, facts.Loading, badge)
			f.Unfinished = &facts.Unfinished{}
		}, report.PageTimeout, 0, "had not returned"},
		"process dies":    {func(f *facts.Page) { f.Unfinished = &facts.Unfinished{Crashed: true} }, report.ResourceExhausted, 0, "memory"},
		"page not served": {func(f *facts.Page) { *f = facts.Page{Unreachable: "net::ERR_EMPTY_RESPONSE"} }, report.ClientFailed, 0, "ERR_EMPTY"},
		"error blanks the page": {func(f *facts.Page) {
			f.Mounted, f.Uncaught = false, []facts.Thrown{thrownIn("Error: no locale", badge)}
		}, report.ClientError, 7, "blanked"},
		"slot crashes in a companion's code, and the error is also uncaught": {func(f *facts.Page) {
			crash := thrownIn("TypeError: boom", companion, badge)
			f.Slots, f.Uncaught = []facts.SlotEntry{{Name: "settings.section", ID: "badge", Owner: badge, Rendered: true, Crash: &crash}}, []facts.Thrown{crash}
		}, report.SlotCrashed, 7, "settings.section (badge)"},
		"one error with changing numbers": {func(f *facts.Page) {
			f.Uncaught = []facts.Thrown{thrownIn("Error: tick 1", badge), thrownIn("Error: tick 22", badge)}
		}, report.ClientError, 7, "tick 1"},
		"a companion spins": {func(f *facts.Page) { f.Unfinished = &facts.Unfinished{Busy: new(thrownIn("", companion))} }, report.CompanionBroken, 0, "busy"},
		"a companion hangs": {func(f *facts.Page) {
			kill(f, 1, facts.Loading, companion)
			f.Unfinished = &facts.Unfinished{}
		}, report.CompanionBroken, 0, "does not return"},
		"a companion waits": {func(f *facts.Page) {
			kill(f, 1, facts.Pending, companion)
			f.Clients[1].WaitsFor = []string{"ribbons"}
		}, report.CompanionBroken, 0, "waits for ribbons"},
		"a client of the host's fails only with the subject": {func(f *facts.Page) {
			kill(f, 2, "failed", theme)
			f.Uncaught = []facts.Thrown{thrownIn("TypeError: fetch is not a function", theme)}
		}, report.ClientFailed, 0, "which loads without"},
		"a slow page":                  {func(f *facts.Page) { f.Unfinished = &facts.Unfinished{Step: "loading", Limit: 5000} }, report.PageTimeout, 0, "still loading after 5s"},
		"a page that is still at work": {func(f *facts.Page) { f.Unfinished = &facts.Unfinished{Working: true, Busy: new(thrownIn("", theme))} }, report.PageTooSlow, 0, "no sign"},
		"a client that shares a script with others": {func(f *facts.Page) {
			const shared = "http://127.0.0.1:4000/plugins/??a/client.js,b/client.js&rev=1"
			f.Clients[0].Scripts = append(f.Clients[0].Scripts, facts.Span{URL: shared, FirstLine: 101, Lines: 5})
			f.Uncaught = []facts.Thrown{{Message: "Error: boom", Stack: "    at f (" + shared + ":106:1)\n    at g (" + shared + ":103:1)"}}
		}, report.ClientError, 3, "boom"},
		"no known cause": {func(f *facts.Page) { f.Mounted, f.ScreenText = false, "Out of order" }, report.ClientFailed, 0, "Out of order"},
		"inject callback": {func(f *facts.Page) {
			f.Failures = []facts.ClientFailure{{Owner: badge, Phase: facts.InChild, Error: thrownIn("TypeError: boom", badge)}}
		}, report.ChildFailed, 7, "boom"},
	} {
		t.Run(name, func(t *testing.T) {
			seen := healthy()
			test.arrange(seen)
			result := visiting(seen, healthyControl()).Play(t).Has(test.code, test.says)
			got := result.Findings[0]
			if got.Line != test.line || got.Fix == "" {
				t.Errorf("got %s at line %d: %s\n%s", got.Code, got.Line, got.Message, got.Fix)
			}
			if unmet := result.Unmet(); len(unmet) != 2 || unmet[1] != "check.browser" {
				t.Errorf("unmet assertions: %q", unmet)
			}
		})
	}
}

func TestPage_RaisesNoFalseAlarm(t *testing.T) {
	control := healthyControl()
	control.Uncaught = []facts.Thrown{thrownIn("Error: socket 127.0.0.1:4000 closed", theme)}
	seen := healthy()
	seen.Uncaught = []facts.Thrown{
		thrownIn("Error: socket 127.0.0.1:51234 closed", theme),
		thrownIn("TypeError: Failed to fetch", badge),
		thrownIn("Error: the companion's own", companion),
	}
	seen.Slots = []facts.SlotEntry{
		{Name: "shell.overlay", Owner: companion, Rendered: true, Crash: new(thrownIn("Error: in React"))},
		{Name: "settings.section", ID: "badge", Owner: badge},
		{Name: "settings.section", ID: "badge", Owner: badge, Rendered: true},
		{Name: "tool.call.toolview", ID: "greet", Owner: badge},
	}
	result := visiting(seen, control).Play(t).Has("")
	if unmet := result.Unmet(); unmet != nil {
		t.Errorf("unmet assertions: %q", unmet)
	}
	want := []report.Slot{{Name: "settings.section", ID: "badge", Rendered: true}, {Name: "tool.call.toolview", ID: "greet"}}
	if !reflect.DeepEqual(result.Inventory.Slots, want) {
		t.Errorf("slots: %+v", result.Inventory.Slots)
	}
	if gaps := gapsOf(result); len(gaps) != 1 || !strings.HasSuffix(gaps[0], ": tool.call.toolview (greet)") {
		t.Errorf("gaps: %q", gaps)
	}
}

func TestPage_NamesWhatTheVisitDidNotReach(t *testing.T) {
	seen := healthy()
	seen.Unanswered = []string{"/badges"}
	seen.Slots = []facts.SlotEntry{
		{Name: "settings.section", ID: "replaced", Owner: badge},
		{Name: "settings.section", ID: "replaced", Owner: badge, Unopened: true},
		{Name: "settings.section", ID: "seen", Owner: badge, Rendered: true},
		{Name: "settings.section", ID: "seen", Owner: badge, Unopened: true},
	}
	result := visiting(seen, healthyControl()).Play(t).Has(report.PaneUnopened, "could not reach settings.section (replaced), so")
	if gaps := gapsOf(result); !strings.HasSuffix(gaps[0], ": /badges") {
		t.Errorf("gaps: %q", gaps)
	}
	seen.Mounted = false // a dead page has no unopened panes
	visiting(seen, healthyControl()).Play(t).Has(report.ClientFailed)
}

func TestPage_ExpectationsOfAPluginWithoutAClient(t *testing.T) {
	seen := healthy()
	seen.Clients, seen.SmokeText = seen.Clients[1:], new("Deep diving...")
	seen.Sightings = []facts.Sighting{{Seen: true}, {}, {Problem: "SyntaxError"}}
	s := visiting(seen, healthyControl())
	s.Plugin.Bundle.HasClient, s.Plugin.Bundle.Client = false, ""
	s.Scenario.Browser = scenario.Browser{
		Expect: []scenario.PageExpect{{Text: "Settings"}, {Text: "Badges", Selector: "h2"}, {Selector: "[["}},
		Smoke:  &scenario.Smoke{ExpectedText: "Polishing", Timeout: 5000},
	}
	result := s.Play(t)
	if got, want := result.Unmet(), []string{"browser.expect.2", "browser.expect.3", "browser.smoke", "check.browser"}; !reflect.DeepEqual(got, want) || len(result.Findings) != 3 {
		t.Fatalf("got %+v", result)
	}
	for i, want := range []string{`"Badges" in an element matching "h2"`, "not valid CSS", `read "Deep diving..." after 5s; expected "Polishing"`} {
		if got := result.Findings[i]; got.Code != report.PageMismatch || !strings.Contains(got.Message, want) {
			t.Errorf("finding %d is %+v", i, got)
		}
	}
}

func TestPage_ControlDisclosesWhatTheHostLacks(t *testing.T) {
	for want, control := range map[string]facts.Page{
		"did not load: net::ERR_FAILED": {Unreachable: "net::ERR_FAILED"},
		"did not settle while loading":  {Unfinished: &facts.Unfinished{Step: "loading"}},
		"did not start: no token":       {Screen: facts.Screen{ScreenText: "no token"}},
		"not seen to become active":     {Screen: facts.Screen{Mounted: true}},
		"no workspaces":                 {Screen: healthyControl().Screen, SessionProblem: "no workspaces"},
		"could not both be opened":      {Screen: facts.Screen{Mounted: true, Clients: healthyControl().Clients}},
	} {
		s := replay.NewScript(badge).Then(replay.Saw(judge.Page, control).By(facts.Control), replay.Missed(judge.Page, nil))
		s.Play(t).Has(report.CoverageMissing, want).Is(report.Unsupported)
	}
}

func TestPage_ThatCannotBeVisitedFailsOnlyWhereItIsAskedFor(t *testing.T) {
	for want, seen := range map[string]facts.Page{"serves no page": {NoServer: true}, "no Chromium": {NoBrowser: "no Chromium"}} {
		s := replay.NewScript(badge).Then(replay.Saw(judge.Page, seen))
		if s.Play(t).Has("").CheckCoverage["browser"].Available {
			t.Errorf("%s: the page counts as seen", want)
		}
		s.Scenario.Browser.Expect = []scenario.PageExpect{{Text: "Badges"}}
		s.Play(t).Has(report.CoverageMissing, want).Is(report.Unsupported)
	}
}
