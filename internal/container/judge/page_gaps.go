package judge

import (
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// gaps lists the parts of the visit that could not be done.
func (v *visit) gaps() []string {
	if !v.page.StayedUp() {
		return []string{"The page did not stay up, so not every session and settings pane was visited."}
	}
	return v.gapsOf(slotsOf(v.page, v.plugin.Name), v.page.Unanswered)
}

func (v *visit) gapsOf(slots []facts.SlotEntry, unanswered []string) (gaps []string) {
	if problem := v.page.SessionProblem; problem != "" {
		gaps = append(gaps, "No session could be opened in the page: "+words.OneLine(problem))
	}
	if len(unanswered) > 0 {
		gaps = append(gaps, "The visit went on without an answer to these requests, so a crash on their data may go unseen: "+words.OneLine(strings.Join(sortedSet(unanswered), ", ")))
	}
	if undrawn := keep(slots, isUndrawn); len(undrawn) > 0 {
		gaps = append(gaps, "Nothing in the visit made the page draw these slots, so a crash in them would go unseen: "+slotNames(undrawn))
	}
	return gaps
}

func (v *visit) unknownSlots() {
	for _, name := range v.page.UnknownSlots[:min(len(v.page.UnknownSlots), maxErrorFindings)] {
		finding := report.SlotUnknown.Warnf("The client waits for the slot %q, which DSH %s does not have, so what it puts there never shows.", words.OneLine(name), v.HostVersion)
		if near := suggest.Close(name, v.page.DeclaredSlots); near != "" {
			finding = finding.WithFix("Did you mean %q? %s", near, finding.Fix)
		}
		v.found = append(v.found, finding.At(v.atLiteral(name)))
	}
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
