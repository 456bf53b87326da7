package page

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

const (
	subject   = "@acme/dsh-badge"
	companion = "dsh-ribbon"
	theme     = "@deepseek-ai/dsh-client-ui-theme"
)

var badge = Plugin{Name: subject, ClientFile: "lib/client.js", Companions: []string{companion}, ClientSource: []byte(`load({
  id: 'badge',
  inject: ["slot"],
  section: 'models',
})`)}

// healthy is a page on which the subject, a companion and a client of the host's are active, in that order.
func healthy() *Facts {
	f := &Facts{Subject: subject, Observation: Observation{Mounted: true, Services: []string{"slots", "sessions"}}}
	for _, name := range []string{subject, companion, theme} {
		f.Clients = append(f.Clients, Client{Name: name, Script: "/plugins/" + name + "/client.js", State: stateActive, Registered: []string{name}})
	}
	return f
}

// thrownIn is an error whose stack passes through line 7 of each package's client, innermost first.
func thrownIn(message string, packages ...string) Thrown {
	stack := "    at get (http://127.0.0.1:4000/assets/index.js:10:3047)\n"
	for _, name := range packages {
		stack += fmt.Sprintf("    at new apply (http://127.0.0.1:4000/plugins/%s/client.js?rev=0a1b:7:19)\n", name)
	}
	return Thrown{Message: message, Stack: stack}
}

// kill marks the page as dead, with the given client in that state and having registered those ids.
func kill(f *Facts, client int, state string, registered ...string) {
	f.Mounted, f.Clients[client].State, f.Clients[client].Registered = false, state, registered
}

const sectionTaken = `Error: list slot "settings.section" already has an entry with id "models"`

func TestJudge_GivesOneFindingPerCause(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(f *Facts)
		code    report.Code
		line    int
		says    string
	}{
		"wrong id, although the page blames the owner of that id": {func(f *Facts) {
			kill(f, 0, "absent", "badge")
			f.Uncaught = []Thrown{thrownIn("Error: duplicate factory registration", theme)}
		}, report.ClientFailed, 2, `id: "@acme/dsh-badge",`},
		"plain ES module": {func(f *Facts) {
			kill(f, 0, "absent")
			f.Uncaught = []Thrown{{"SyntaxError: Unexpected token 'export'", stackLine("http://127.0.0.1:1/plugins/"+subject+"/client.js?rev=1", 2)}}
		}, report.ClientFailed, 3, `load({ id: "@acme/dsh-badge"`},
		"syntax error": {func(f *Facts) {
			kill(f, 0, "absent")
			f.Uncaught = []Thrown{thrownIn("SyntaxError: Unexpected token '='", subject)}
		}, report.ClientFailed, 7, "stops before it registers"},
		"no registration": {func(f *Facts) {
			kill(f, 0, "absent")
			f.ScreenText = `loaded without registering "@acme/dsh-badge"`
		}, report.ClientFailed, 0, "never calls"},
		"unknown module": {func(f *Facts) {
			kill(f, 0, "absent", subject)
			f.Failures = []Failure{{subject, "factory", thrownIn(`require("clsx") missed the module table`, subject)}}
		}, report.ClientFailed, 7, "Bundle that module"},
		"misnamed service": {func(f *Facts) {
			kill(f, 0, statePending, subject)
			f.Clients[0].WaitsFor = []string{"slot"}
		}, report.ClientFailed, 3, `Did you mean "slots"?`},
		"the host's client loses a name to the subject": {func(f *Facts) {
			kill(f, 2, "failed", theme)
			f.Failures = []Failure{{theme, "apply", thrownIn(sectionTaken, theme)}}
		}, report.ClientFailed, 4, "but @acme/dsh-badge took a name"},
		"a companion loses a name later": {func(f *Facts) {
			f.Uncaught = []Thrown{thrownIn(sectionTaken, companion)}
		}, report.ClientError, 4, "took a name"},
		"the subject waits for a broken companion": {func(f *Facts) {
			kill(f, 0, statePending, subject)
			f.Clients[0].WaitsFor = []string{"ribbons"}
			kill(f, 1, "failed", companion)
			f.Failures = []Failure{{companion, "apply", thrownIn("Error: boom", companion)}}
		}, report.CompanionBroken, 0, companion},
		"client not offered": {func(f *Facts) { f.Clients = f.Clients[1:] }, report.ClientFailed, 0, "dsh.client.platform"},
		"busy loop": {func(f *Facts) {
			f.Unfinished = &Unfinished{Step: "loading", LimitMs: 5000, BusyStack: thrownIn("", subject).Stack}
		}, report.PageTimeout, 7, "after 5s"},
		"apply hangs": {func(f *Facts) {
			kill(f, 0, stateLoading, subject)
			f.Unfinished = &Unfinished{}
		}, report.PageTimeout, 0, "had not returned"},
		"process dies":    {func(f *Facts) { f.Unfinished = &Unfinished{Crashed: true} }, report.ResourceExhausted, 0, "memory"},
		"page not served": {func(f *Facts) { *f = Facts{Unreachable: "net::ERR_EMPTY_RESPONSE"} }, report.ClientFailed, 0, "ERR_EMPTY"},
		"error blanks the page": {func(f *Facts) {
			f.Mounted, f.Uncaught = false, []Thrown{thrownIn("Error: no locale", subject)}
		}, report.ClientError, 7, "blanked"},
		"slot crashes in a companion's code, and the error is also uncaught": {func(f *Facts) {
			crash := thrownIn("TypeError: boom", companion, subject)
			f.Slots, f.Uncaught = []SlotEntry{{Name: "settings.section", ID: "badge", Owner: subject, Rendered: true, Crash: &crash}}, []Thrown{crash}
		}, report.SlotCrashed, 7, "settings.section (badge)"},
		"one error with changing numbers": {func(f *Facts) {
			f.Uncaught = []Thrown{thrownIn("Error: tick 1", subject), thrownIn("Error: tick 22", subject)}
		}, report.ClientError, 7, "tick 1"},
		"inject callback": {func(f *Facts) {
			f.Failures = []Failure{{subject, phaseChild, thrownIn("TypeError: boom", subject)}}
		}, report.ChildFailed, 7, "boom"},
	} {
		t.Run(name, func(t *testing.T) {
			facts := healthy()
			test.arrange(facts)
			result := Judge(facts, healthy(), badge, scenario.Browser{})
			if len(result.Findings) != 1 {
				t.Fatalf("findings: %+v", result.Findings)
			}
			got := result.Findings[0]
			if got.Code != test.code || got.Line != test.line || got.Fix == "" || !strings.Contains(got.Message+got.Fix, test.says) {
				t.Errorf("got %s at line %d: %s\n%s", got.Code, got.Line, got.Message, got.Fix)
			}
			if len(failedAssertions(result)) != 1 {
				t.Errorf("assertions: %+v", result.Assertions)
			}
		})
	}
}

func failedAssertions(result Result) (ids []string) {
	for _, assertion := range result.Assertions {
		if assertion.Status != report.StatusPassed {
			ids = append(ids, assertion.ID)
		}
	}
	return ids
}

func TestJudge_RaisesNoFalseAlarm(t *testing.T) {
	control := healthy()
	control.Uncaught = []Thrown{thrownIn("Error: socket 127.0.0.1:4000 closed", theme)}
	// The control's facts come from the cache.
	stored, err := json.Marshal(control)
	control = nil
	if err != nil || json.Unmarshal(stored, &control) != nil {
		t.Fatal("the facts do not survive JSON")
	}
	facts := healthy()
	facts.Uncaught = []Thrown{
		thrownIn("Error: socket 127.0.0.1:51234 closed", theme),
		thrownIn("TypeError: Failed to fetch", subject),
		thrownIn("Error: the companion's own", companion),
	}
	facts.Slots = []SlotEntry{
		{Name: "shell.overlay", Owner: companion, Rendered: true, Crash: new(thrownIn("Error: in React"))},
		{Name: "settings.section", ID: "badge", Owner: subject},
		{Name: "settings.section", ID: "badge", Owner: subject, Rendered: true},
		{Name: "tool.call.toolview", ID: "greet", Owner: subject},
	}
	result := Judge(facts, control, badge, scenario.Browser{})
	if len(result.Findings)+len(failedAssertions(result)) > 0 {
		t.Errorf("got %+v", result)
	}
	want := []report.Slot{{Name: "settings.section", ID: "badge", Rendered: true}, {Name: "tool.call.toolview", ID: "greet"}}
	if !reflect.DeepEqual(result.Slots, want) {
		t.Errorf("slots: %+v", result.Slots)
	}
	if gaps := facts.Gaps(); len(gaps) != 1 || !strings.HasSuffix(gaps[0], ": tool.call.toolview (greet)") {
		t.Errorf("gaps: %q", gaps)
	}
}

func TestFacts_NameWhatTheVisitDidNotReach(t *testing.T) {
	facts := healthy()
	facts.Unanswered = []string{"/badges"}
	facts.Slots = []SlotEntry{
		{Name: "settings.section", ID: "replaced", Owner: subject},
		{Name: "settings.section", ID: "replaced", Owner: subject, Unopened: true},
		{Name: "settings.section", ID: "seen", Owner: subject, Rendered: true},
		{Name: "settings.section", ID: "seen", Owner: subject, Unopened: true},
	}
	if got, gaps := facts.UnopenedPanes(), facts.Gaps(); got != "settings.section (replaced)" || !strings.HasSuffix(gaps[0], ": /badges") {
		t.Errorf("unopened: %q; gaps: %q", got, gaps)
	}
	if facts.Mounted = false; facts.UnopenedPanes() != "" {
		t.Error("a dead page also has unopened panes")
	}
}

func TestJudge_ExpectationsOfAPluginWithoutAClient(t *testing.T) {
	facts := healthy()
	facts.Clients, facts.SmokeText = facts.Clients[1:], new("Deep diving...")
	facts.Sightings = []Sighting{{Seen: true}, {}, {Problem: "SyntaxError"}}
	result := Judge(facts, nil, Plugin{Name: subject}, scenario.Browser{
		Expect: []scenario.PageExpect{{Text: "Settings"}, {Text: "Badges", Selector: "h2"}, {Selector: "[["}},
		Smoke:  &scenario.Smoke{ExpectedText: "Polishing", Timeout: 5000},
	})
	if got, want := failedAssertions(result), []string{"browser.expect.2", "browser.expect.3", "browser.smoke"}; !reflect.DeepEqual(got, want) || len(result.Findings) != 3 {
		t.Fatalf("got %+v", result)
	}
	for i, want := range []string{`"Badges" in an element matching "h2"`, "not valid CSS", `read "Deep diving..." after 5s; expected "Polishing"`} {
		if got := result.Findings[i]; got.Code != report.PageMismatch || !strings.Contains(got.Message, want) {
			t.Errorf("finding %d is %+v", i, got)
		}
	}
}

func TestFacts_ControlDisclosesWhatTheHostLacks(t *testing.T) {
	control := &Facts{Subject: controlName, SessionProblem: "no workspaces", Observation: Observation{Mounted: true}}
	if control.Unusable() == "" {
		t.Error("a control whose client was not seen is usable")
	}
	control.Clients = []Client{{Name: controlName, State: stateActive}}
	if reason, gaps := control.Unusable(), control.Gaps(); reason != "" || len(gaps) != 2 {
		t.Errorf("unusable: %q; gaps: %q", reason, gaps)
	}
}
