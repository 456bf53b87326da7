package judge

import (
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// gaps lists the parts of the visit that could not be done.
func (v *visit) gaps() []string {
	if !v.page.StayedUp() {
		return []string{"The page did not stay up, so not every session and settings pane was visited."}
	}
	gaps := sessionGap(v.page)
	if paths := v.page.Unanswered; len(paths) > 0 {
		gaps = append(gaps, "The visit went on without an answer to these requests, so a crash on their data may go unseen: "+words.OneLine(strings.Join(paths, ", ")))
	}
	if undrawn := keep(slotsOf(v.page, v.plugin.Name), isUndrawn); len(undrawn) > 0 {
		gaps = append(gaps, "Nothing in the visit made the page draw these slots, so a crash in them would go unseen: "+slotNames(undrawn))
	}
	return gaps
}

// controlGaps lists what could not be done for the control either. Its client fills a section and a tab.
func (v *visit) controlGaps() []string {
	gaps := sessionGap(v.control)
	if slots := slotsOf(v.control, v.runs[facts.Control].plugin.Name); len(slots) == 0 || slices.ContainsFunc(slots, isUndrawn) {
		gaps = append(gaps, "Not every settings pane can be reached on this host, so a crash in one may go unseen.")
	}
	return gaps
}

func sessionGap(page *facts.Page) []string {
	if page.SessionProblem == "" {
		return nil
	}
	return []string{"No session could be opened in the page: " + words.OneLine(page.SessionProblem)}
}

func (v *visit) unopenedPanes() {
	if unopened := keep(slotsOf(v.page, v.plugin.Name), func(s facts.SlotEntry) bool { return s.Unopened }); len(unopened) > 0 {
		finding := report.PaneUnopened.Errorf("The visit could not reach %s, so a crash there would go unseen.", slotNames(unopened)).At(v.atClientLine(0))
		finding.Evidence = v.page.Evidence
		v.verify(report.Assertion{ID: "browser.panes", Status: report.StatusUnsupported, Message: finding.Message}, v.failsIfRequired("browser", finding))
	}
}

func isUndrawn(slot facts.SlotEntry) bool { return !slot.Rendered && slot.Crash == nil }

func slotNames(slots []facts.SlotEntry) string {
	names := make([]string, len(slots))
	for i, slot := range slots {
		names[i] = slot.String()
	}
	return words.OneLine(strings.Join(names, ", "))
}

// slotsOf lists a package's slots once each, although a client may register one again and again.
func slotsOf(page *facts.Page, owner string) []facts.SlotEntry {
	var slots []facts.SlotEntry
	for _, slot := range keep(page.Slots, func(s facts.SlotEntry) bool { return s.Owner == owner }) {
		i := slices.IndexFunc(slots, func(s facts.SlotEntry) bool { return s.Name == slot.Name && s.ID == slot.ID })
		if i < 0 {
			slots = append(slots, slot)
		} else if slots[i].Crash == nil && (!isUndrawn(slot) || !slots[i].Rendered) {
			slots[i] = slot
		}
	}
	return slots
}
