package dsh

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/org/dsh-testkit/internal/shared/words"
)

// The types in this file mirror what the probe sends.

// Origin is the line of a plugin that was on the stack.
type Origin struct {
	Owner, File  string
	Line, Column int
	// Dependency is set when no line of the plugin's own was on the stack, but one of this package's.
	Dependency string
	// Caller is whose code made the call itself: "plugin", "dependency", "host" or "node".
	Caller   string
	AtImport bool
}

// Failure is a root cause, with the messages of the errors that wrap it.
type Failure struct {
	Name, Code, Message, Stack string
	Wrappers                   []string
}

// Sentence gives the error as a finding quotes it.
func (f Failure) Sentence() string {
	text := strings.Join(strings.Fields(f.Message), " ")
	if f.Name != "" && f.Name != "Error" && !strings.HasPrefix(text, f.Name) {
		text = f.Name + ": " + text
	}
	return words.Cut(strings.TrimSuffix(cmp.Or(text, "an error with no message"), "."), 600)
}

// Refusal is an error that a command of the probe's ran into. The host is still running.
type Refusal []Failure

func (r Refusal) Error() string { return r[0].Sentence() }

// LiveRow is a row of the running host.
type LiveRow struct {
	ID, Name string
	Disabled bool
	State    int
	WaitsFor []string
}

// Cordis's fiber states.
const (
	stateLoading = 1
	stateActive  = 2
)

// Active reports whether the row has started and is running.
func (r LiveRow) Active() bool { return r.State == stateActive }

// Service is a provided service and the row that provides it.
type Service struct{ Name, Row string }

// Tool is a registered tool. Origin is nil for the host's own.
type Tool struct {
	Name, Description string
	Parameters        any
	Origin            *Origin
	Shadowed          bool
}

// Held is something that a plugin holds or claims: a route, a timer, a child process.
type Held struct {
	Kind, Name string
	Origin     Origin
	Referenced bool
}

// FailedRow is a row, or a child of it, that threw.
type FailedRow struct {
	Row      string
	Failures []Failure
}

// Inventory is what the running host holds.
type Inventory struct {
	Rows           []LiveRow
	Services       []Service
	Tools          []Tool
	Routes         []Held
	FailedChildren []FailedRow
	ToolsFailures  []Failure `json:",omitempty"`
}

// CallResult is one tool call and the turn that made it.
type CallResult struct {
	Tool string
	// Session and Ending are empty for a call outside a turn.
	Session, Ending string
	EndingFailures  []Failure
	// Requested: the scripted model was asked. Dispatched: no policy stopped the call. Answered: it has a result.
	Requested, Dispatched, Answered bool
	IsError                         bool
	ErrorCode, Text                 string
	Value                           any
	Thrown                          []Failure
	// Swallowed holds the host's warnings of listeners that failed without stopping it.
	Swallowed []string
	// Hooks are the listeners that plugins have attached.
	Hooks []Held
}

// ToggleResult is the host with the plugin off, and then on again.
type ToggleResult struct {
	OffFailures, OnFailures []Failure
	// Logged holds the errors that the host only logged while it switched the plugin off.
	Logged             []Failure
	RowsWhileOff, Rows []LiveRow
	ServicesWhileOff   []Service
	Left               []Held
	FailedChildren     []FailedRow
}

// Contact is a connection or a look-up. Direct ones go past the proxy.
type Contact struct {
	Host   string
	Port   int
	Direct bool
	Origin *Origin
}

// Write is a path that was written. In a Temporary one the last six characters stand for random ones.
type Write struct {
	Path              string
	Temporary, ByHost bool
	Origin            *Origin
}

// Confinement is a command that was handed to the host's sandbox.
type Confinement struct {
	Argv   []string
	Origin *Origin
}

// Notes are the events that a probe has sent unasked.
type Notes struct {
	Contacts   []Contact
	Writes     []Write
	Confined   []Confinement
	claims     []Held
	failedRows []FailedRow
	fatal      []Failure
	exitedAt   *Origin
}

// message is one line from the probe: an answer when it has an id, else an event.
type message struct {
	ID       int
	Answer   json.RawMessage
	Failures []Failure

	Ready     bool
	Contact   *Contact
	Wrote     *Write
	Confined  *Confinement
	Claim     *Held
	RowFailed *FailedRow
	Fatal     []Failure
	ExitedAt  *Origin
}

func (n *Notes) record(m message) {
	note(&n.Contacts, m.Contact)
	note(&n.Writes, m.Wrote)
	note(&n.Confined, m.Confined)
	note(&n.claims, m.Claim)
	note(&n.failedRows, m.RowFailed)
	if len(n.fatal) == 0 { // later errors are the host falling over
		n.fatal = m.Fatal
	}
	n.exitedAt = cmp.Or(n.exitedAt, m.ExitedAt)
}

func note[T any](list *[]T, event *T) {
	const most = 5000
	if event != nil && len(*list) < most {
		*list = append(*list, *event)
	}
}
