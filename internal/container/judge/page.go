package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Page compares a visit of the web page with the control's, and gives one finding for each cause.
var Page = defineUnder("browser", "page", func(p *Pass, page facts.Page) {
	v := newVisit(p, &page)
	switch {
	case page.NoClient:
		p.skip(notApplicable, "the plugin declares no client")
	case page.NoServer:
		p.skip(unavailable, "the %s profile serves no page", p.Scenario.Profile)
	case page.NoBrowser != "":
		p.skip(unavailable, "%s", page.NoBrowser)
	case page.Unfinished != nil && page.Unfinished.Starved:
		p.halt(tooBusy(page.Unfinished))
	case p.role == facts.Control:
		v.judgeControl()
	default:
		p.observes("browser", v.gaps()...)
		v.judge()
	}
})

// visit is the check of the page at work.
type visit struct {
	*Pass
	page, control *facts.Page
	found         []report.Finding
	// explained holds the errors that a finding already covers.
	explained []string
}

func newVisit(p *Pass, page *facts.Page) *visit {
	return &visit{Pass: p, page: page, control: new(last[facts.Page](p.runs[facts.Control]))}
}

func tooBusy(stopped *facts.Unfinished) report.Finding {
	return report.PageTooSlow.Errorf("The page was still at work when its time ran out, with no sign that the plugin held it up. The last step was: %s.", stopped.Step)
}

// maxErrorFindings keeps a client that throws in a loop from burying the report.
const maxErrorFindings = 10

func (v *visit) judgeControl() {
	switch page, slots := v.page, slotsOf(v.page, v.plugin.Name); {
	case page.Unreachable != "":
		v.skip(lapsed, "the control page did not load: %s", page.Unreachable)
	case page.Unfinished != nil:
		v.skip(lapsed, "the control page did not settle while %s", page.Unfinished.Step)
	case !page.Mounted:
		v.skip(lapsed, "the control page did not start: %s", words.OneLine(page.ScreenText))
	case page.Client(v.plugin.Name).State != facts.Active:
		v.skip(lapsed, "the control's client was not seen to become active; this host may load clients in another way")
	case page.SessionProblem != "":
		v.skip(lapsed, "no session could be opened in the control page: %s", words.OneLine(page.SessionProblem))
	case len(slots) == 0 || slices.ContainsFunc(slots, isUndrawn):
		v.skip(lapsed, "the control's settings section and tab could not both be opened")
	}
}

func (v *visit) listSlots(slots []facts.SlotEntry) {
	v.details.Inventory.Slots = nil
	for _, slot := range slots {
		v.details.Inventory.Slots = append(v.details.Inventory.Slots, report.Slot{Name: slot.Name, ID: slot.ID, Rendered: slot.Rendered && slot.Crash == nil})
	}
}

func (v *visit) judge() {
	v.listSlots(slotsOf(v.page, v.plugin.Name))
	// Everything else that goes wrong in a dead page follows from what killed it.
	if cause, dead := v.causeOfDeadPage(); dead {
		v.found = append(v.found, cause)
		v.assert(report.Assertion{ID: "browser.load", Message: cause.Message}, false)
	} else {
		v.judgeLivePage()
	}
	for i := range v.found {
		v.found[i].Evidence = v.page.Evidence
	}
	v.verifyCheck("the page loads with the plugin's client active", v.found...)
}

func (v *visit) judgeLivePage() {
	loaded := "The page loaded its plugins."
	if v.plugin.Bundle.HasClient {
		loaded = fmt.Sprintf("The page loaded its plugins, and the client of %s is active.", v.plugin.Name)
	}
	v.assert(report.Assertion{ID: "browser.load", Message: loaded}, true)
	v.apply("browser.slots", "No slot crashed.", v.crashedSlots)
	v.apply("browser.errors", "The page threw nothing that the control page does not.", v.uncaughtErrors)
	v.expectations()
	v.unopenedPanes()
	v.unknownSlots()
}

// apply runs a rule, and records whether it found an error.
func (v *visit) apply(id, claim string, rule func()) {
	before := len(v.found)
	rule()
	failure, failed := find(v.found[before:], isError)
	v.assert(report.Assertion{ID: id, Message: cmp.Or(failure.Message, claim)}, !failed)
}

func (v *visit) crashedSlots() {
	for _, slot := range v.page.Slots {
		switch {
		case slot.Crash == nil:
		case slot.Owner == v.plugin.Name:
			v.blame(*slot.Crash, slot.Owner, report.SlotCrashed, "The component in slot "+slot.String()+" crashed")
		default:
			v.blame(*slot.Crash, slot.Owner, report.SlotCrashed,
				fmt.Sprintf("With %s installed, the component of %s in slot %s crashed", v.plugin.Name, slot.Owner, slot))
		}
	}
}

func (v *visit) uncaughtErrors() {
	for _, failure := range v.page.Failures {
		// In a page that is up, any other failure was caught, as when a client tries an optional module.
		if failure.Phase == facts.InChild {
			v.blame(failure.Error, failure.Owner, report.ChildFailed, "In the page, a ctx.inject callback or a child plugin of "+failure.Owner+" threw")
		}
	}
	for _, thrown := range v.page.Uncaught {
		v.blame(thrown, "", report.ClientError, "The page has an uncaught error")
	}
}

// blame records an error as the subject's, unless the control, the closed network or a companion accounts for it.
// The owner is the package in whose slot or fiber it surfaced, if that is known.
func (v *visit) blame(thrown facts.Thrown, owner string, code report.Code, what string) {
	author, place := innermost(thrown, v.pluginNames()...).Path, v.position(thrown)
	ours := owner == v.plugin.Name || author == v.plugin.Name
	// Whoever comes second to a name gets the error.
	if taken, clashes := v.clash(thrown); clashes && !ours {
		ours, place, what = true, taken, v.plugin.Name+" took a name that another client needs"
	}
	key := v.identity(thrown)
	switch {
	case slices.Contains(v.explained, key), len(v.found) >= maxErrorFindings, thrown.Offline:
	case !ours && (v.controlThrew(thrown) || v.isCompanion(author) || v.isCompanion(owner)):
	default:
		v.explained = append(v.explained, key)
		v.found = append(v.found, withRemedy(code.Errorf("%s: %s", what, words.OneLine(thrown.Message)), thrown).At(place))
	}
}

// identity is the same for two sightings of one error.
func (v *visit) identity(thrown facts.Thrown) string {
	return signature(thrown) + v.position(thrown).String()
}

func withRemedy(finding report.Finding, thrown facts.Thrown) report.Finding {
	return finding.WithFix("%s", cmp.Or(thrown.Remedy, finding.Fix))
}

// volatile matches what differs between two visits: ports, revisions and ids.
var volatile = regexp.MustCompile(`[0-9a-f-]{8,}|\d+`)

func signature(thrown facts.Thrown) string { return volatile.ReplaceAllString(thrown.Message, "#") }

func (v *visit) controlThrew(thrown facts.Thrown) bool {
	same := func(t facts.Thrown) bool { return signature(t) == signature(thrown) }
	return slices.ContainsFunc(v.control.Uncaught, same) ||
		slices.ContainsFunc(v.control.Failures, func(f facts.ClientFailure) bool { return same(f.Error) }) ||
		slices.ContainsFunc(v.control.Slots, func(s facts.SlotEntry) bool { return s.Crash != nil && same(*s.Crash) })
}

func (v *visit) pluginNames() []string { return append([]string{v.plugin.Name}, v.companionNames()...) }

func (v *visit) isCompanion(name string) bool { return slices.Contains(v.companionNames(), name) }

// innermost returns the deepest frame that lies in the client of one of the packages.
func innermost(thrown facts.Thrown, packages ...string) facts.Frame {
	frame, _ := find(thrown.Frames, func(f facts.Frame) bool { return slices.Contains(packages, f.Path) })
	return frame
}

// position is the subject's line nearest to the throw, or else just its client.
func (v *visit) position(thrown facts.Thrown) report.Position {
	return v.atClientLine(innermost(thrown, v.plugin.Name).Line)
}

func (v *visit) atClientLine(line int) report.Position {
	if v.plugin.Bundle.Client == "" {
		return v.inScenario("browser")
	}
	return v.plugin.AtCode(v.plugin.Bundle.Client, line, 1)
}

// atLiteral is the first place where the subject's client holds the text as a string.
func (v *visit) atLiteral(text string) report.Position {
	return v.plugin.AtText(v.plugin.Bundle.Client, `"`+text+`"`, `'`+text+`'`, "`"+text+"`")
}

// clash reports whether the error is about a name that is taken and that the subject's client spells out.
func (v *visit) clash(thrown facts.Thrown) (report.Position, bool) {
	place := v.atLiteral(thrown.Taken)
	return place, thrown.Taken != "" && place.Line > 0
}
