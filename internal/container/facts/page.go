package facts

import (
	"fmt"
	"slices"

	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// Page is what one visit of the host's web page saw.
type Page struct {
	// NoClient says that there is nothing to visit it for, and NoServer that the profile serves none.
	NoClient, NoServer bool
	// NoBrowser is why Chromium could not make the visit.
	NoBrowser string
	// Unreachable is why the page did not load at all.
	Unreachable string
	// Unfinished is set when the page stopped the visit.
	Unfinished *Unfinished
	Screen
	Uncaught []Thrown
	// SessionProblem is why no session could be opened.
	SessionProblem string
	// Unanswered holds the paths of requests that the visit stopped waiting for.
	Unanswered []string
	// SmokeText is what the turn-status element read in the end, if the visit got that far.
	SmokeText *string
	Evidence  []string
}

// Screen is what the scripts in the page report.
type Screen struct {
	// Mounted is whether the application is on the screen; if it is not, ScreenText is what is there instead.
	Mounted    bool
	ScreenText string
	Clients    []Client
	Services   []string
	Failures   []ClientFailure
	Slots      []SlotEntry
	// UnknownSlots are those that the subject waits for and that nothing declares. If there are any, DeclaredSlots lists the others.
	UnknownSlots, DeclaredSlots []string
	// Sightings answer browser.expect, in its order.
	Sightings []Sighting
}

// StayedUp reports whether the page started, and let the visit finish.
func (p *Page) StayedUp() bool { return p.Mounted && p.Unfinished == nil }

// Client returns the named client, which is zero if the page does not list it.
func (p *Page) Client(name string) Client {
	if i := slices.IndexFunc(p.Clients, func(c Client) bool { return c.Name == name }); i >= 0 {
		return p.Clients[i]
	}
	return Client{}
}

// Client is the browser half of one package.
type Client struct {
	Name string
	// Scripts are the places from which the page may run its bundle.
	Scripts  []Span
	State    State
	WaitsFor []string
	// Registered lists the ids that its bundle gave to the module loader.
	Registered []string
	// Unregistered and NoPlugin are the page's own complaints about it.
	Unregistered, NoPlugin bool
}

// Span is a script, or some lines of it.
type Span struct {
	URL string
	// Lines is 0 for all that follow.
	FirstLine, Lines int
}

// ClientFailure is an error that the page's loader caught.
type ClientFailure struct {
	Owner string
	Phase Phase
	Error Thrown
}

// Phase is the part of a client that threw: "factory", "apply" or InChild.
type Phase string

// InChild is a ctx.inject callback or a nested plugin.
const InChild Phase = "child"

// Thrown is a JavaScript error in the page.
type Thrown struct {
	Message string
	Kind    ErrorKind
	// Stack is as the browser gives it. Frames are its lines in clients, innermost first, each with its package as the path.
	Stack  string
	Frames []Frame
	// Taken is the name that the error says is in use.
	Taken string
	// ModuleSyntax marks a module that was run as a classic script, and Offline a request that got no answer.
	ModuleSyntax, Offline bool
	// Remedy is set for an error that authors often meet.
	Remedy string
}

// ErrorKind says how much an error tells of the code that threw it.
type ErrorKind string

// The kinds.
const (
	// BadName is an undefined name, or a missing module or service. No input causes that.
	BadName ErrorKind = "bad name"
	// BadCall is a missing method, which a value of another shape than expected may cause, but no text.
	BadCall ErrorKind = "bad call"
	// BadFormat is text that is no URL, date, pattern or JSON.
	BadFormat ErrorKind = "bad format"
	// BadValue is any other error that the engine raised.
	BadValue ErrorKind = "bad value"
	// Deliberate is a refusal by the plugin, a library or the browser.
	Deliberate ErrorKind = "deliberate"
)

// SlotEntry is a component in a slot. The host's own are listed only when they crashed.
type SlotEntry struct {
	Name, ID, Owner string
	Rendered        bool
	Crash           *Thrown
	// Unopened marks a slot of the subject's that is, or lies in, a section or a tab that the visit could not open.
	Unopened bool
}

func (s SlotEntry) String() string {
	if s.ID == "" {
		return s.Name
	}
	return fmt.Sprintf("%s (%s)", s.Name, s.ID)
}

// Sighting answers one entry of browser.expect.
type Sighting struct {
	Seen bool
	// Problem is the browser's complaint about the selector.
	Problem string
}

// Unfinished says where a visit stopped.
type Unfinished struct {
	// Step completes "while ...".
	Step  string
	Limit scenario.Milliseconds
	// Crashed means that the page's process died, most likely for want of memory.
	Crashed bool
	// Busy has the stack of the script that held the main thread.
	Busy *Thrown
	// Starved says that the machine gave the visit too little of its time, and Working that the page or the host was mostly at work.
	Starved, Working bool
	// Loads counts the page's loads; more than one means that it reloaded or left.
	Loads int
}

// IsSlow reports whether a visit ran out of time for a reason that another run may not meet.
func (u *Unfinished) IsSlow() bool { return u != nil && (u.Starved || u.Working && u.Busy == nil) }
