package facts

// More kinds of thing that a plugin offers.
const (
	KindCommand  Kind = "command"
	KindRPC      Kind = "RPC method"
	KindSkill    Kind = "skill"
	KindProvider Kind = "model provider"
	KindPreset   Kind = "preset"
)

// Offer is something with a name that the host can be asked to use.
type Offer struct {
	Kind Kind
	Name string
	// Origin or Row says who registered it, where that is known.
	Origin *Origin
	Row    string
	// Parameters is a tool's schema. TakesInput marks a command with arguments, and Upgrades a route for WebSockets.
	Parameters           any
	TakesInput, Upgrades bool
}

// Use is one guessed use of an offer.
type Use struct {
	Kind   Kind
	Name   string
	Origin *Origin
	// Input is a tool's arguments, a command's line or a request's method.
	Input any
	// FreeText says that the input had a part that no schema pins down, so that a user's might have been another.
	FreeText bool
	Outcome  Outcome
	// Why says what kept it from the plugin's code.
	Why      string
	Failures []Failure
	// Refused is the host's objection to what the plugin returned.
	Refused string
	Ending  *Ending
	// HadEffects says that it started a process, reached for the network, or wrote outside the DSH home.
	HadEffects bool
}

// Outcome is how a use ended. One that is done may have failed.
type Outcome string

// The outcomes.
const (
	Done      Outcome = "done"
	Cancelled Outcome = "cancelled"
	Unreached Outcome = "unreached"
	EndedHost Outcome = "ended the host"
)

// Worked reports whether the use ran to its end without any error.
func (u Use) Worked() bool { return u.Outcome == Done && len(u.Failures) == 0 && u.Refused == "" }

// Uses is one round of guesses.
type Uses []Use

// UsesAgain is a later round, of the first guess for each offer.
type UsesAgain struct {
	// After is what has happened since, as in "a restart".
	After string
	Uses  Uses
}

// Conversation is a series of turns with no tool call in them.
type Conversation struct {
	Turns []NamedTurn
	// RepeatedIDs are those that two messages of one session share.
	RepeatedIDs []string
}

// NamedTurn is a turn, and what is special about it.
type NamedTurn struct {
	What string
	Call Call
}

// Day is what came of letting a day pass for the plugin's timers.
type Day struct {
	// Unfired lists the timers that the clock did not reach.
	Unfired []Held
	// Ending is set when a timer ended the host for a reason that is no fault in itself.
	Ending *Ending
}

// Restart is another boot with the plugin, on what it has stored.
type Restart struct {
	Boot
	// Unset names the variable that this boot lacked, as it does for most users.
	Unset string
	// Turn is nil where turns do not work anyway.
	Turn *Call
}

// Function is one of the plugin's functions that the host has loaded.
type Function struct {
	File, Name   string
	Offset, Line int
	Ran          bool
}

// Functions counts those of all boots.
type Functions struct{ Loaded, Ran int }

// StoredData is what has become of the files that the old version stored.
type StoredData struct {
	// Lost are those that held text, are now gone or empty, and whose text no other file has.
	Lost []string
	// Opaque says that a new file cannot be read as text, and so may hold them in another form.
	Opaque bool
}
