package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// Plugin is the subject of a judgement.
type Plugin struct {
	Name string
	// ClientFile is package-relative, such as lib/client.js. It is empty for a plugin without a client.
	ClientFile   string
	ClientSource []byte
	// Companions are the packages whose faults are not the subject's.
	Companions []string
}

// judge holds what every rule needs.
type judge struct {
	Result
	facts, control *Facts
	plugin         Plugin
	// explained holds the errors that a finding already covers.
	explained []string
}

// maxErrorFindings keeps a client that throws in a loop from burying the report.
const maxErrorFindings = 10

// Judge compares a visit with the control's, which may be nil, and gives one finding for each cause.
func Judge(facts, control *Facts, plugin Plugin, expect scenario.Browser) Result {
	if control == nil {
		control = &Facts{}
	}
	j := &judge{facts: facts, control: control, plugin: plugin}
	for _, slot := range facts.slotsOf(plugin.Name) {
		j.Slots = append(j.Slots, report.Slot{Name: slot.Name, ID: slot.ID, Rendered: slot.Rendered && slot.Crash == nil})
	}
	// Everything else that goes wrong in a dead page follows from what killed it.
	if cause, dead := j.causeOfDeadPage(); dead {
		j.Findings = append(j.Findings, cause)
		j.assert("browser.load", false, cause.Message, nil, nil)
		return j.Result
	}
	loaded := "The page loaded its plugins."
	if plugin.ClientFile != "" {
		loaded = fmt.Sprintf("The page loaded its plugins, and the client of %s is active.", plugin.Name)
	}
	j.assert("browser.load", true, loaded, nil, nil)
	j.check("browser.slots", "No slot crashed.", j.crashedSlots)
	j.check("browser.errors", "The page threw nothing that the control page does not.", j.errors)
	j.expectations(expect)
	return j.Result
}

// check runs a rule and records whether it found an error.
func (j *judge) check(id, clean string, rule func()) {
	before := len(j.Findings)
	rule()
	if i := slices.IndexFunc(j.Findings[before:], isError); i >= 0 {
		j.assert(id, false, j.Findings[before+i].Message, nil, nil)
		return
	}
	j.assert(id, true, clean, nil, nil)
}

func isError(f report.Finding) bool { return f.Severity == report.Error }

func (j *judge) crashedSlots() {
	for _, slot := range j.facts.Slots {
		switch {
		case slot.Crash == nil:
		case slot.Owner == j.plugin.Name:
			j.blame(*slot.Crash, slot.Owner, report.SlotCrashed, "The component in slot "+slot.String()+" crashed")
		default:
			j.blame(*slot.Crash, slot.Owner, report.SlotCrashed,
				fmt.Sprintf("With %s installed, the component of %s in slot %s crashed", j.plugin.Name, slot.Owner, slot))
		}
	}
}

func (j *judge) errors() {
	for _, failure := range j.facts.Failures {
		// In a page that is up, any other failure was caught, as when a client tries an optional module.
		if failure.Phase == phaseChild {
			j.blame(failure.Error, failure.Owner, report.ChildFailed, "In the page, a ctx.inject callback or a child plugin of "+failure.Owner+" threw")
		}
	}
	for _, thrown := range j.facts.Uncaught {
		j.blame(thrown, "", report.ClientError, "The page has an uncaught error")
	}
}

// blame records an error as the subject's, unless the control, the closed network or a companion accounts for it.
// The owner is the package in whose slot or fiber it surfaced, if that is known.
func (j *judge) blame(thrown Thrown, owner string, code report.Code, what string) {
	key := signature(thrown.Message)
	author, _ := j.facts.innermost(thrown.Stack, j.plugins()...)
	place := j.position(thrown)
	ours := owner == j.plugin.Name || author == j.plugin.Name
	// Whoever comes second to a name gets the error.
	if taken, clashes := j.clash(thrown); clashes && !ours {
		ours, place, what = true, taken, j.plugin.Name+" took a name that another client needs"
	}
	switch {
	case slices.Contains(j.explained, key+place.String()), len(j.Findings) >= maxErrorFindings:
	case networkRefusal().MatchString(thrown.Message):
	case !ours && (j.control.threw(key) || j.isCompanion(author) || j.isCompanion(owner)):
	default:
		j.explained = append(j.explained, key+place.String())
		j.Findings = append(j.Findings, withHint(code.Errorf("%s: %s", what, words.OneLine(thrown.Message)), thrown).At(place))
	}
}

// networkRefusal matches how Chromium and the common request libraries word a request that got no answer.
var networkRefusal = lazyRegexp(`^TypeError: Failed to fetch|^(?:NetworkError|AxiosError: Network Error)\b|\bnet::ERR_`)

// volatile matches what differs between two visits: ports, revisions and ids.
var volatile = lazyRegexp(`[0-9a-f-]{8,}|\d+`)

func signature(message string) string { return volatile().ReplaceAllString(message, "#") }

func (f *Facts) threw(key string) bool {
	same := func(t Thrown) bool { return signature(t.Message) == key }
	return slices.ContainsFunc(f.Uncaught, same) ||
		slices.ContainsFunc(f.Failures, func(f Failure) bool { return same(f.Error) }) ||
		slices.ContainsFunc(f.Slots, func(s SlotEntry) bool { return s.Crash != nil && same(*s.Crash) })
}

func (j *judge) plugins() []string { return append([]string{j.plugin.Name}, j.plugin.Companions...) }

func (j *judge) isCompanion(name string) bool { return slices.Contains(j.plugin.Companions, name) }

// position is the subject's line nearest to the throw, or else just its file.
func (j *judge) position(thrown Thrown) report.Position {
	_, line := j.facts.innermost(thrown.Stack, j.plugin.Name)
	return report.Position{File: j.plugin.ClientFile, Line: line}
}

// positionOf is the first line of the subject's client that holds the text as a string literal.
func (j *judge) positionOf(text string) report.Position {
	place := report.Position{File: j.plugin.ClientFile}
	for i, line := range strings.Split(string(j.plugin.ClientSource), "\n") {
		if strings.Contains(line, `"`+text+`"`) || strings.Contains(line, `'`+text+`'`) || strings.Contains(line, "`"+text+"`") {
			place.Line = i + 1
			break
		}
	}
	return place
}
