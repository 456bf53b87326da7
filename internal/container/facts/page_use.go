package facts

// PageUse is what came of using the page as a curious user would.
type PageUse struct {
	Actions  []PageAction
	Controls []PageControl
	// Sessions counts those that have messages.
	Sessions, SessionsOpened int
	// PlacesLeftOut counts the panes and sessions that there was no time to go back to.
	PlacesLeftOut int
	MenuOpened    bool
	Clients       []Client
	Slots         []SlotEntry
	// Routes are those that plugins held before or afterwards.
	Routes     []Held
	Unanswered []string
	Unfinished *Unfinished
	// NoBrowser is why Chromium could not go on.
	NoBrowser string
	Evidence  []string
}

// PageAction is one thing that was done, and what went wrong before the page came to rest.
type PageAction struct {
	// Doing is a phrase such as `on pressing "Save" in the pane "notes"`.
	Doing string
	// Typed says that guessed text had been entered by then.
	Typed   bool
	Crashes []SlotEntry
	Thrown  []Thrown
	// Blanked says that the application left the screen.
	Blanked bool
	// Misses are the requests that failed, were refused or met no route.
	Misses      []Request
	RouteErrors []Use
}

// PageControl is a button, a box, an option, a field or a command of the plugin's.
type PageControl struct {
	Name string
	// Unused is empty once it has been used.
	Unused ControlGap
}

// ControlGap is why a control was not used.
type ControlGap string

// The reasons.
const (
	Skipped    ControlGap = "the scenario skips it"
	OverLimit  ControlGap = "it went from the screen, or the page's share of presses or time was used up"
	OutOfReach ControlGap = "it was hidden when its turn came"
)

// Request is one that the page made.
type Request struct {
	Method string
	// Path is empty for a request to anything but the host.
	Path string
	// Status is 0 when no answer came.
	Status int
	// Fallback says that the answer is what the host gives where no route is. A route may answer the same.
	Fallback     bool
	HasTypedText bool
	// Caller has the stack that made it.
	Caller Thrown
}
