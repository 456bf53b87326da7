package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func (j *judge) expectations(expect scenario.Browser) {
	// What a crashed component would have shown is missing for that reason, and needs no second finding.
	crashed := slices.ContainsFunc(j.Findings, func(f report.Finding) bool { return f.Code == report.SlotCrashed })
	for i, wanted := range expect.Expect {
		var sighting Sighting
		if i < len(j.facts.Sightings) {
			sighting = j.facts.Sightings[i]
		}
		message := "The page showed " + describeExpectation(wanted) + "."
		switch {
		case sighting.Problem != "":
			message = fmt.Sprintf("The selector %q in browser.expect is not valid CSS.", wanted.Selector)
			j.Findings = append(j.Findings, report.PageMismatch.Errorf("%s", message).WithFix("Write a selector that document.querySelector accepts."))
		case !sighting.Seen:
			message = "The page never showed " + describeExpectation(wanted) + "."
			if !crashed {
				j.Findings = append(j.Findings, report.PageMismatch.Errorf("%s", message))
			}
		}
		j.assert(fmt.Sprintf("browser.expect.%d", i+1), sighting.Seen, message, wanted, nil)
	}
	if expect.Smoke != nil {
		j.smoke(expect.Smoke)
	}
}

func (j *judge) smoke(smoke *scenario.Smoke) {
	var actual any
	passed, message := false, fmt.Sprintf("The page %q of browser.smoke did not load.", smoke.Path)
	if text := j.facts.SmokeText; text != nil {
		actual, passed = *text, strings.TrimSpace(*text) == strings.TrimSpace(smoke.ExpectedText)
		message = fmt.Sprintf("The turn status read %q.", *text)
		if !passed {
			message = fmt.Sprintf("The turn status read %q after %s; expected %q.", *text, smoke.Timeout.Duration(), smoke.ExpectedText)
		}
	}
	j.assert("browser.smoke", passed, message, smoke.ExpectedText, actual)
	if !passed {
		j.Findings = append(j.Findings, report.PageMismatch.Errorf("%s", message))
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
