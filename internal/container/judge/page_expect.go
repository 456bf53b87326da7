package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func (v *visit) expectations() {
	expect := v.Scenario.Browser
	// What a crashed component would have shown is missing for that reason, and needs no second finding.
	crashed := slices.ContainsFunc(v.found, func(f report.Finding) bool { return f.Code == report.SlotCrashed })
	for i, wanted := range expect.Expect {
		var sighting facts.Sighting
		if i < len(v.page.Sightings) {
			sighting = v.page.Sightings[i]
		}
		message := "The page showed " + describeExpectation(wanted) + "."
		switch {
		case sighting.Problem != "":
			message = fmt.Sprintf("The selector %q in browser.expect is not valid CSS.", wanted.Selector)
			v.found = append(v.found, v.mismatch(message).WithFix("Write a selector that document.querySelector accepts."))
		case !sighting.Seen:
			message = "The page never showed " + describeExpectation(wanted) + "."
			if !crashed {
				v.found = append(v.found, v.mismatch(message))
			}
		}
		v.assert(report.Assertion{ID: fmt.Sprintf("browser.expect.%d", i+1), Message: message, Expected: wanted}, sighting.Seen)
	}
	if expect.Smoke != nil {
		v.smoke(expect.Smoke)
	}
}

func (v *visit) smoke(smoke *scenario.Smoke) {
	var actual any
	passed, message := false, fmt.Sprintf("The page %q of browser.smoke did not load.", smoke.Path)
	if text := v.page.SmokeText; text != nil {
		actual, passed = *text, strings.TrimSpace(*text) == strings.TrimSpace(smoke.ExpectedText)
		message = fmt.Sprintf("The turn status read %q.", *text)
		if !passed {
			message = fmt.Sprintf("The turn status read %q after %s; expected %q.", *text, smoke.Timeout.Duration(), smoke.ExpectedText)
		}
	}
	v.assert(report.Assertion{ID: "browser.smoke", Message: message, Expected: smoke.ExpectedText, Actual: actual}, passed)
	if !passed {
		v.found = append(v.found, v.mismatch(message))
	}
}

func describeExpectation(e scenario.PageExpect) string {
	switch {
	case e.Selector == "":
		return fmt.Sprintf("the text %q", e.Text)
	case e.Text == "":
		return fmt.Sprintf("an element matching %q", e.Selector)
	}
	return fmt.Sprintf("the text %q in an element matching %q", e.Text, e.Selector)
}

func (v *visit) mismatch(message string) report.Finding {
	return report.PageMismatch.Errorf("%s", message).At(v.inScenario("browser"))
}
