package facts

import "github.com/org/dsh-testkit/internal/shared/scenario"

// Boot is one start of the host.
type Boot struct {
	// Ending is set when the host ended before it was ready.
	Ending   *Ending
	TimedOut bool
	// Inventory is nil when the host did not answer, or refused to list what it holds.
	Inventory *Inventory
	Refusal   Refusal
}

// Stop is the end of a host that was started.
type Stop struct {
	// AfterFailure says that the run had already failed, so that the host was only cleared away.
	AfterFailure bool
	DiedEarly    bool
	// Ignored is for how long the host ignored SIGTERM, before it was killed.
	Ignored  scenario.Milliseconds
	Ending   *Ending
	Strays   *Strays
	Confined []Confinement
}

// Confinement is a command that was handed to the host's sandbox.
type Confinement struct {
	// TempPath is a path in the temp directory among its arguments.
	TempPath string
	Origin   *Origin
}

// Sandbox is the backend that the host confines children with, or "".
type Sandbox struct{ Backend string }

// Inventory is what the running host holds.
type Inventory struct {
	Rows     []LiveRow
	Services []Service
	Tools    []Tool
	Routes   []Held
	// Offers holds the other kinds, once there is an agent.
	Offers         []Offer
	Hooks          []Hook
	FailedChildren []FailedRow
	// ToolsFailures is why the tools could not be listed.
	ToolsFailures []Failure
}

// ServiceNames lists the provided services.
func (i *Inventory) ServiceNames() []string {
	return namesOf(i.Services, func(s Service) string { return s.Name })
}

// ToolNames lists the registered tools.
func (i *Inventory) ToolNames() []string {
	return namesOf(i.Tools, func(t Tool) string { return t.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

// LiveRow is a row of the running host.
type LiveRow struct {
	ID, Name string
	Disabled bool
	State    State
	WaitsFor []string
	// NeedsWeb says that the first of those is a service of the web profile, which this is not.
	NeedsWeb bool
	// Failures are why a row that should run does not.
	Failures []Failure
}

// State is how far a row, or a client in the page, has started.
type State string

// The states that matter to a verdict.
const (
	Absent  State = "absent"
	Pending State = "pending"
	Loading State = "loading"
	Active  State = "active"
)

// Active reports whether the row has started and is running.
func (r LiveRow) Active() bool { return r.State == Active }

// Stalled reports whether the row should run and does not.
func (r LiveRow) Stalled() bool { return !r.Disabled && !r.Active() }

// Service is a provided service and the row that provides it.
type Service struct{ Name, Row string }

// Tool is a registered tool. Origin is nil for the host's own.
type Tool struct {
	Name, Description string
	Parameters        any
	Origin            *Origin
	// Shadowed says that agents get a tool of the host's under this name.
	Shadowed bool
}

// Held is something that a plugin holds.
type Held struct {
	Kind   Kind
	Name   string
	Origin Origin
	// Referenced says that it keeps the process alive.
	Referenced bool
	// Upgrades marks a route for WebSockets.
	Upgrades bool
}

// Kind is a sort of thing that has a name in the host, or that a plugin can hold.
type Kind string

// The kinds.
const (
	KindRow      Kind = "row"
	KindService  Kind = "service"
	KindTool     Kind = "tool"
	KindRoute    Kind = "route"
	KindListener Kind = "listener"
	KindInterval Kind = "interval"
	KindTimeout  Kind = "timeout"
	KindProcess  Kind = "process"
	KindThread   Kind = "thread"
	KindServer   Kind = "server"
	KindWatcher  Kind = "watcher"
)

// FailedRow is a row, or a child of it, that threw.
type FailedRow struct {
	Row      string
	Failures []Failure
}

// Same reports whether both failed in the same row with the same error.
func (f FailedRow) Same(other FailedRow) bool {
	return f.Row == other.Row && (len(f.Failures) == 0 || len(other.Failures) == 0 || f.Failures[0].Message == other.Failures[0].Message)
}

// Listing is the inventory at some point after the boot, or why there is none.
type Listing struct {
	Inventory *Inventory
	Refusal   Refusal
}

// Toggle is the host with the plugin switched off, and then on again.
type Toggle struct {
	// Switched lists the plugin's rows that were running.
	Switched                []string
	Refusal                 Refusal
	OffFailures, OnFailures []Failure
	// Logged holds the errors that the host only logged while it switched the plugin off.
	Logged             []Failure
	RowsWhileOff, Rows []LiveRow
	ServicesWhileOff   []Service
	Left               []Held
	FailedChildren     []FailedRow
}
