package facts

import "slices"

// Call is one tool call, and the turn that made it.
type Call struct {
	Tool string
	// Refusal is set when no agent could be created or run.
	Refusal Refusal
	// Session and Ending are empty for a call outside a turn.
	Session, Ending string
	EndingFailures  []Failure
	// Requested: the scripted model was asked. Dispatched: no policy stopped the call. Answered: it has a result.
	Requested, Dispatched, Answered bool
	IsError                         bool
	// NoSuchTool and OutputRefused are the host's own reasons for an error.
	NoSuchTool, OutputRefused bool
	Text                      string
	Value                     any
	// Thrown holds the errors of hooks, of the tool and of the turn.
	Thrown    []Failure
	Swallowed []Swallowed
	Hooks     []Hook
}

// Swallowed is a listener's error that the host only logged. It names no more than the event.
type Swallowed struct{ Event, Message string }

// Hook is a listener that a plugin has attached.
type Hook struct {
	Event  string
	Origin Origin
	// InTurn says that the event is a step of every agent turn.
	InTurn bool
	// Dispatched counts the event so far, and Failed the errors that the host has logged of its listeners.
	Dispatched, Failed int
}

// Completed reports whether the turn, if there was one, ran to its end.
func (c Call) Completed() bool { return c.Session == "" || c.Ending == "completed" }

// Rerouted reports whether a plugin sent the turn to a real model instead of the scripted one, so that it shows nothing.
func (c Call) Rerouted() bool {
	return !c.Requested && slices.ContainsFunc(c.EndingFailures, func(f Failure) bool { return f.Cause.Kind == ModelUnavailable })
}

// Declined reports whether a plugin ended the turn by its own decision, with no error.
func (c Call) Declined() bool {
	return c.Refusal == nil && len(c.Thrown)+len(c.EndingFailures) == 0 && c.Ending != "error" && c.Ending != ""
}

// ToolFailed reports whether the tool was reached and gave an error. A call that a policy denies never reaches it.
func (c Call) ToolFailed() bool { return c.Dispatched && c.IsError && !c.NoSuchTool }

// Smooth reports whether the turn ran with nothing going wrong in it.
func (c Call) Smooth() bool {
	return c.Refusal == nil && c.Completed() && len(c.Thrown) == 0 && !c.ToolFailed()
}

// Sessions is an attempt to open what earlier boots saved.
type Sessions struct {
	// When is the point of the lifecycle, as in "after the update".
	When   string
	Opened []OpenedSession
}

// OpenedSession is one stored session.
type OpenedSession struct {
	By      Role
	Refusal Refusal
}
