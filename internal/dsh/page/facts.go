package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// Facts are what one visit saw.
type Facts struct {
	Observation
	// Unreachable is why the page did not load at all.
	Unreachable string `json:"unreachable,omitempty"`
	// Unfinished is set when the page stopped the visit.
	Unfinished *Unfinished `json:"unfinished,omitempty"`
	Uncaught   []Thrown    `json:"uncaught,omitempty"`
	// SessionProblem is why no session could be opened.
	SessionProblem string `json:"sessionProblem,omitempty"`
	// Unanswered holds the paths of requests that the visit stopped waiting for.
	Unanswered []string `json:"unanswered,omitempty"`
	// SmokeText is what the turn-status element read in the end, if the visit got that far.
	SmokeText *string `json:"smokeText,omitempty"`
	// Subject is the package whose panes were visited.
	Subject string `json:"subject"`

	Screenshots []Screenshot `json:"-"`
	// Console is the page's log: bounded and without the launch token, but not yet sanitised.
	Console []byte `json:"-"`
}

// Observation is the part of the facts that the scripts in the page report.
type Observation struct {
	// Mounted is whether the application is on the screen; if it is not, ScreenText is what is there instead.
	Mounted    bool        `json:"mounted"`
	ScreenText string      `json:"screenText,omitempty"`
	Clients    []Client    `json:"clients,omitempty"`
	Services   []string    `json:"services,omitempty"`
	Failures   []Failure   `json:"failures,omitempty"`
	Slots      []SlotEntry `json:"slots,omitempty"`
	// Sightings answer browser.expect, in its order.
	Sightings []Sighting `json:"sightings,omitempty"`
}

// Client is the browser half of one package.
type Client struct {
	Name string `json:"name"`
	// Script is the URL path of its bundle.
	Script string `json:"script"`
	// State is its fiber's, or "absent" when it has none.
	State    string   `json:"state"`
	WaitsFor []string `json:"waitsFor,omitempty"`
	// Registered lists the ids that its bundle gave to the module loader.
	Registered []string `json:"registered,omitempty"`
}

// The states of a client that matter to a verdict.
const (
	stateActive  = "active"
	statePending = "pending"
	stateLoading = "loading"
)

// Failure is an error that the page's loader caught.
type Failure struct {
	Owner string `json:"owner"`
	// Phase is "factory", "apply", or "child" for a ctx.inject callback or a nested plugin.
	Phase string `json:"phase"`
	Error Thrown `json:"error"`
}

const phaseChild = "child"

// Thrown is a JavaScript error.
type Thrown struct {
	Message string `json:"message"`
	Stack   string `json:"stack,omitempty"`
}

// SlotEntry is a component in a slot. The host's own are listed only when they crashed.
type SlotEntry struct {
	Name     string  `json:"name"`
	ID       string  `json:"id,omitempty"`
	Owner    string  `json:"owner"`
	Rendered bool    `json:"rendered"`
	Crash    *Thrown `json:"crash,omitempty"`
	// Unopened marks a slot of the subject's that is, or lies in, a section or a tab that the visit could not open.
	Unopened bool `json:"unopened,omitempty"`
}

func (s SlotEntry) String() string {
	if s.ID == "" {
		return s.Name
	}
	return fmt.Sprintf("%s (%s)", s.Name, s.ID)
}

// Sighting answers one entry of browser.expect.
type Sighting struct {
	Seen bool `json:"seen"`
	// Problem is the browser's complaint about the selector.
	Problem string `json:"problem,omitempty"`
}

// Unfinished says where a visit stopped.
type Unfinished struct {
	// Step completes "while ...".
	Step    string `json:"step"`
	LimitMs int64  `json:"limitMs"`
	// Crashed means that the page's process died, most likely for want of memory.
	Crashed bool `json:"crashed,omitempty"`
	// BusyStack is the script that held the main thread.
	BusyStack string `json:"busyStack,omitempty"`
	// Loads counts the page's loads; more than one means that it reloaded or left.
	Loads int `json:"loads"`
}

// Screenshot is a picture of the page, under a name that is safe for a file.
type Screenshot struct {
	Name string
	PNG  []byte
}

// Unusable says, of the control's facts, why the browser check cannot be trusted on this host. It is empty if it can.
func (f *Facts) Unusable() string {
	switch {
	case f == nil:
		return "the control page was not visited"
	case f.Unreachable != "":
		return "the control page did not load: " + f.Unreachable
	case f.Unfinished != nil:
		return "the control page did not settle while " + f.Unfinished.Step
	case !f.Mounted:
		return "the control page did not start: " + words.OneLine(f.ScreenText)
	case f.client(controlName).State != stateActive:
		return "the control's client was not seen to become active; this host may load clients in another way"
	}
	return ""
}

func (f *Facts) stayedUp() bool { return f.Mounted && f.Unfinished == nil }

// Gaps lists the parts of the visit that could not be done.
func (f *Facts) Gaps() []string {
	if f == nil {
		return nil
	}
	if !f.stayedUp() {
		return []string{"The page did not stay up, so not every session and settings pane was visited."}
	}
	var gaps, undrawn []string
	if f.SessionProblem != "" {
		gaps = append(gaps, "No session could be opened in the page: "+words.OneLine(f.SessionProblem))
	}
	if len(f.Unanswered) > 0 && f.Subject != controlName {
		gaps = append(gaps, "The visit went on without an answer to these requests, so a crash on their data may go unseen: "+words.OneLine(strings.Join(f.Unanswered, ", ")))
	}
	slots := f.slotsOf(f.Subject)
	for _, slot := range slots {
		if !slot.Rendered && slot.Crash == nil {
			undrawn = append(undrawn, slot.String())
		}
	}
	switch {
	case f.Subject == controlName && (len(slots) == 0 || len(undrawn) > 0):
		gaps = append(gaps, "Not every settings pane can be reached on this host, so a crash in one may go unseen.")
	case len(undrawn) > 0:
		gaps = append(gaps, "Nothing in the visit made the page draw these slots, so a crash in them would go unseen: "+words.OneLine(strings.Join(undrawn, ", ")))
	}
	return gaps
}

// UnopenedPanes names the slots that are marked Unopened, in a page that stayed up.
func (f *Facts) UnopenedPanes() string {
	var names []string
	for _, slot := range f.slotsOf(f.Subject) {
		if slot.Unopened && f.stayedUp() {
			names = append(names, slot.String())
		}
	}
	return words.OneLine(strings.Join(names, ", "))
}

// client returns the named client, which is zero if the page does not list it.
func (f *Facts) client(name string) Client {
	if i := slices.IndexFunc(f.Clients, func(c Client) bool { return c.Name == name }); i >= 0 {
		return f.Clients[i]
	}
	return Client{}
}

// slotsOf lists a package's slots once each, although a client may register one again and again.
func (f *Facts) slotsOf(owner string) []SlotEntry {
	var slots []SlotEntry
	for _, slot := range f.Slots {
		if slot.Owner != owner {
			continue
		}
		i := slices.IndexFunc(slots, func(s SlotEntry) bool { return s.Name == slot.Name && s.ID == slot.ID })
		if i < 0 {
			slots = append(slots, slot)
		} else if slots[i].Crash == nil && (slot.Rendered || slot.Crash != nil || !slots[i].Rendered) {
			slots[i] = slot
		}
	}
	return slots
}

var framePattern = lazyRegexp(`(?m)^\s+at .*?https?://[^/\s]+(/[^\s?]*?)(?:\?\S*?)?:(\d+):\d+\)?$`)

// innermost returns the deepest frame of the stack that lies in the bundle of one of the packages.
func (f *Facts) innermost(stack string, packages ...string) (owner string, line int) {
	for _, frame := range framePattern().FindAllStringSubmatch(stack, -1) {
		for _, name := range packages {
			if f.client(name).Script == frame[1] {
				line, _ = strconv.Atoi(frame[2])
				return name, line
			}
		}
	}
	return "", 0
}
