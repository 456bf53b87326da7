package facts

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

// The evidence files. Each line is a JSON value: a Setting and then Records, or for the control only Records.
const (
	File        = "evidence/facts.jsonl"
	ControlFile = "evidence/control-facts.jsonl"
)

// Encoding is how facts are stored and read. It takes any text, since file names and JavaScript strings need not be UTF-8.
var Encoding = json.JoinOptions(
	json.Deterministic(true), json.OmitZeroStructFields(true), json.MatchCaseInsensitiveNames(true),
	jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
)

// Role says whose run it is.
type Role string

// The runs of an attempt.
const (
	// Control is a bundle that does nothing. It shows what the host does by itself.
	Control Role = "control"
	// Companions are the plugins of `with`, run before the subject is installed.
	Companions Role = "companions"
	OldVersion Role = "old version"
	Subject    Role = "subject"
)

// Setting is what an attempt was asked to do, and where.
type Setting struct {
	Scenario      scenario.Scenario
	ScenarioFile  string
	ScenarioLines scenario.Lines
	HostVersion   string
	// EarlierHostVersion is that of the host that is upgraded from, or "".
	EarlierHostVersion string
	// Sandbox is the backend that the host must pick, or "".
	Sandbox string
	// Isolated says that the gateway is the only way out.
	Isolated bool
	// Home is the folder above the DSH home, where it has an awkward name.
	Home string
}

// Record is what one step of one run saw.
type Record struct {
	Stage report.StageID
	Role  Role
	Check string
	// OnEarlierHost marks the run that comes before a host upgrade.
	OnEarlierHost bool
	// Seen holds the check's own facts. It is empty when the check did not look.
	Seen         jsontext.Value
	Interruption *Interruption
	// Command is the last one that the step ran. Files are its logs and evidence, and Logs those logs that are not empty.
	Command     *Command
	Files, Logs []string
	// Refused lists the connections that the running host has been refused so far.
	Refused []Contact
	// Exhausted names a resource of the container's that has run out.
	Exhausted string
}

// Command is a program that was run.
type Command struct {
	Argv []string
	// ExitCode is nil for one that still runs, or that a signal ended.
	ExitCode *int
	Signal   string
}

// Interruption is what kept a step from finishing. Collectors return it as their error.
type Interruption struct {
	Kind InterruptionKind
	// Doing says what the host was asked for, as in "during an agent turn". Step names a command's logs.
	Doing, Step string
	Limit       scenario.Milliseconds
	Detail      string
	Ending      *Ending
}

// InterruptionKind says what went wrong.
type InterruptionKind string

// The kinds of interruption.
const (
	HostEnded       InterruptionKind = "host ended"
	HostSilent      InterruptionKind = "host silent"
	ProbeDetached   InterruptionKind = "probe detached"
	CommandTimedOut InterruptionKind = "command timed out"
	AttemptTimedOut InterruptionKind = "attempt timed out"
	OutputFlooded   InterruptionKind = "output flooded"
	RegistryFailed  InterruptionKind = "registry failed"
	WorkerFailed    InterruptionKind = "worker failed"
)

func (i *Interruption) Error() string { return string(i.Kind) + ": " + i.Detail }

// OfHost reports whether the running host caused the interruption, and not the machinery around it.
func (i *Interruption) OfHost() bool { return i.Kind == HostEnded || i.Kind == HostSilent }

// Excusable reports whether a guess could have caused the interruption of a sound plugin. A nil one is not.
func (i *Interruption) Excusable() bool {
	return i != nil && (i.Kind == HostSilent || i.Kind == HostEnded && (i.Ending.Deliberate() || i.Ending.Circumstantial()))
}
