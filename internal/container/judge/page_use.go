package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// PageUse judges what came of opening the history and the menus, and of working the plugin's controls.
var PageUse = defineUnder("use", "page-use", func(p *Pass, use facts.PageUse) {
	u := &pageUse{visit: newVisit(p, new(last[facts.Page](p.run))), use: &use}
	switch {
	case use.NoBrowser != "":
		p.report(report.InternalError.Errorf("The page could not be used: %s.", use.NoBrowser))
	case p.role == facts.Control:
		u.judgeControl()
	default:
		u.judge()
	}
})

const kindSlot facts.Kind = "slot"

// pageUse is that check at work.
type pageUse struct {
	*visit
	use *facts.PageUse
	// offline says that a request of the subject's has met the closed network, which may explain anything that is missing afterwards.
	offline bool
}

func (u *pageUse) judgeControl() {
	switch use := u.use; {
	case use.Unfinished != nil:
		u.skip(lapsed, "the control page did not settle %s", use.Unfinished.Step)
	case !use.MenuOpened:
		u.skip(lapsed, "the slash menu did not open")
	case len(use.Controls) == 0 || slices.ContainsFunc(use.Controls, func(c facts.PageControl) bool { return c.Unused != "" }):
		u.skip(lapsed, "the control's button could not be pressed")
	case use.SessionsOpened == 0 && last[facts.Call](u.run).Smooth():
		u.skip(lapsed, "the page lists no session with messages")
	}
}

func (u *pageUse) judge() {
	// What the first visit saw has its finding already.
	for _, thrown := range errorsIn(u.page.Slots, u.page.Uncaught) {
		u.explained = append(u.explained, u.identity(thrown))
	}
	for n, action := range u.use.Actions {
		for _, use := range action.RouteErrors {
			// The first may also be left over from requests that were not the client's.
			use.FreeText = use.FreeText && (n == 0 || action.Typed || u.toolsTookText())
			u.routeError(action, use)
		}
		u.judgeAction(action)
	}
	u.judgeEnd()
	for i := range u.found {
		u.found[i].Evidence = u.use.Evidence
	}
	u.verify(report.Assertion{ID: "browser.use", Message: "Using the page broke nothing."}, u.found...)
	u.count()
}

func (u *pageUse) judgeAction(action facts.PageAction) {
	refused := false
	for _, miss := range action.Misses {
		switch {
		case innermost(miss.Caller, u.plugin.Name).Path == "":
		case miss.Fallback && !isServed(miss.Path, u.use.Routes):
			refused = true
			u.unservedRequest(action, miss)
		case miss.Status == 0 || miss.Status >= 500:
			u.offline = true
		case miss.Status >= 400:
			refused = true
		}
	}
	excuse := func(thrown facts.Thrown) string {
		switch {
		case thrown.Kind == facts.BadName:
		case action.Typed && thrown.Kind != facts.BadCall:
			return "The text that had been typed may be the cause."
		case thrown.Kind == facts.BadFormat && u.toolsTookText():
			return "Guessed input that the plugin stored may be the cause."
		case refused || u.offline || len(action.RouteErrors) > 0:
			return "A request that had failed may be the cause."
		}
		return ""
	}
	when := capitalized(action.Doing) + ", "
	for _, slot := range action.Crashes {
		u.weigh(*slot.Crash, slot.Owner, excuse(*slot.Crash), report.SlotCrashed, when+"the component in slot "+slot.String()+" crashed")
	}
	for _, thrown := range action.Thrown {
		switch {
		case action.Blanked:
			u.weigh(thrown, "", excuse(thrown), report.ClientError, when+"an uncaught error blanked the page")
		case thrown.Kind != facts.Deliberate:
			u.weigh(thrown, "", excuse(thrown), report.ClientError, when+"the page threw")
		}
	}
}

func (u *pageUse) toolsTookText() bool {
	return slices.ContainsFunc(last[facts.Uses](u.run), func(use facts.Use) bool { return use.FreeText && use.Worked() })
}

// weigh is blame, with no more than a warning for an error that a guess or a companion could have caused.
func (u *pageUse) weigh(thrown facts.Thrown, owner, excuse string, code report.Code, what string) {
	before := len(u.found)
	if u.blame(thrown, owner, code, what); len(u.found) == before {
		return
	}
	finding := &u.found[before]
	traced := owner == u.plugin.Name || innermost(thrown, u.plugin.Name).Path != ""
	hasClient := func(name string) bool { return u.page.Client(name).Name != "" }
	if !traced && slices.ContainsFunc(u.companionNames(), hasClient) {
		excuse = "A companion may be the cause."
	}
	if excuse != "" {
		finding.Severity, finding.Message = report.Warning, strings.TrimSuffix(finding.Message, ".")+". "+excuse
	}
}

// judgeEnd covers a page that stopped the check.
func (u *pageUse) judgeEnd() {
	stopped := u.use.Unfinished
	switch {
	case stopped == nil:
	case stopped.Starved:
		u.found = append(u.found, tooBusy(stopped))
	case stopped.Busy != nil && innermost(*stopped.Busy, u.plugin.Name).Path != "":
		frozen := report.PageTimeout.Errorf("%s, the page froze: a script did not return.", capitalized(stopped.Step)).
			WithFix("End the loop, or move the work off the page's main thread.").At(u.position(*stopped.Busy))
		if n := len(u.use.Actions); n > 0 && u.use.Actions[n-1].Typed {
			frozen = asWarning(frozen)
		}
		u.found = append(u.found, frozen)
	default:
		u.found = append(u.found, report.PageTimeout.Warnf("%s, the page stopped answering, so the rest of it was not used.", capitalized(stopped.Step)).
			WithFix("See the screenshots and the console log. To leave a control alone, add its label to `skip`.").At(u.atClientLine(0)))
	}
}

func (u *pageUse) count() {
	slots := slotsOf(&facts.Page{Screen: facts.Screen{Slots: slices.Concat(u.page.Slots, u.use.Slots)}}, u.plugin.Name)
	u.listSlots(slots)
	for _, slot := range slots {
		u.countUse(kindSlot, slot.String(), unless(!isUndrawn(slot), "nothing made the page draw it"))
	}
	for _, control := range u.use.Controls {
		u.countUse(kindControl, control.Name, string(control.Unused))
	}
	gaps := u.gapsOf(slots, slices.Concat(u.page.Unanswered, u.use.Unanswered))
	if left := u.use.Sessions - u.use.SessionsOpened; left > 0 {
		gaps = append(gaps, fmt.Sprintf("Of %d sessions with messages, %d were not opened.", u.use.Sessions, left))
	}
	if left := u.use.PlacesLeftOut; left > 0 {
		gaps = append(gaps, "There was no time to work the controls in "+words.Count(left, "pane")+".")
	}
	if !u.use.MenuOpened && len(u.found) == 0 {
		gaps = append(gaps, "The slash menu did not open.")
	}
	u.observes("browser", gaps...)
}

func errorsIn(slots []facts.SlotEntry, uncaught []facts.Thrown) []facts.Thrown {
	all := slices.Clone(uncaught)
	for _, slot := range slots {
		if slot.Crash != nil {
			all = append(all, *slot.Crash)
		}
	}
	return all
}

func capitalized(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }

func unless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}
