package report

import "time"

// StageID names a step of the lifecycle.
type StageID string

// The stages.
const (
	Resolve       StageID = "resolve"
	InstallDSH    StageID = "install-dsh"
	Package       StageID = "package"
	InstallPlugin StageID = "install-plugin"
	Assemble      StageID = "assemble"
	Boot          StageID = "boot"
	Register      StageID = "register"
	Exercise      StageID = "exercise"
	Update        StageID = "update"
	Uninstall     StageID = "uninstall"
	Reboot        StageID = "reboot"
	Recover       StageID = "recover"
	Cleanup       StageID = "cleanup"
)

// StageOrder is the order in which stages run and appear.
var StageOrder = []StageID{
	Resolve, InstallDSH, Package, InstallPlugin, Assemble, Boot, Register, Exercise, Update, Uninstall, Reboot, Recover, Cleanup,
}

// Status is the outcome of a stage or an assertion.
type Status string

// The statuses. An assertion is never skipped.
const (
	StatusPassed      Status = "passed"
	StatusFailed      Status = "failed"
	StatusSkipped     Status = "skipped"
	StatusUnsupported Status = "unsupported"
)

// FailureKind says who is at fault for a failed stage.
type FailureKind string

// The first three blame the plugin; the others do not.
const (
	KindAssertion      FailureKind = "assertion"
	KindSubject        FailureKind = "subject"
	KindTimeout        FailureKind = "timeout"
	KindInfrastructure FailureKind = "infrastructure"
	KindDSH            FailureKind = "dsh"
	KindCleanup        FailureKind = "cleanup"
)

// BlamesPlugin reports whether a failure of this kind is the plugin's.
func (k FailureKind) BlamesPlugin() bool {
	return k == KindAssertion || k == KindSubject || k == KindTimeout
}

// Stage is the record of one step.
type Stage struct {
	ID          StageID     `json:"id" doc:"The stage's name."`
	Status      Status      `json:"status" jsonschema:"enum=passed,enum=failed,enum=skipped,enum=unsupported" doc:"Its outcome."`
	StartedAt   time.Time   `json:"startedAt" doc:"In UTC."`
	EndedAt     time.Time   `json:"endedAt" doc:"In UTC."`
	DurationMs  int64       `json:"durationMs" doc:"Its wall time."`
	Summary     string      `json:"summary" doc:"One line on what happened."`
	Assertions  []Assertion `json:"assertions" doc:"What was checked."`
	Artifacts   []string    `json:"artifacts" doc:"Its logs and evidence, relative to this report."`
	FailureKind FailureKind `json:"failureKind,omitempty" jsonschema:"enum=assertion,enum=subject,enum=timeout,enum=infrastructure,enum=dsh,enum=cleanup" doc:"The first three blame the plugin."`
	Command     []string    `json:"command,omitempty" doc:"The last command that it ran."`
	ExitCode    *int        `json:"exitCode,omitzero" doc:"That command's exit status."`
	Signal      string      `json:"signal,omitempty" doc:"The signal that ended that command."`
}

// Assertion is one checked statement.
type Assertion struct {
	ID       string   `json:"id" doc:"Stable across runs, such as tool.greet."`
	Status   Status   `json:"status" jsonschema:"enum=passed,enum=failed,enum=unsupported" doc:"Its outcome."`
	Message  string   `json:"message" doc:"What was seen."`
	Expected any      `json:"expected,omitzero" doc:"What the scenario asked for."`
	Actual   any      `json:"actual,omitzero" doc:"What the host gave."`
	Evidence []string `json:"evidence,omitempty" doc:"Files that show it."`
}

// End stamps the stage's end time and duration.
func (s *Stage) End(now time.Time) {
	s.EndedAt = now.UTC()
	s.DurationMs = now.Sub(s.StartedAt).Milliseconds()
}

// Add records a finding of the stage's and, when it is an error, lets it decide the stage's status.
// A fault of the machinery outranks the plugin's, which outranks a gap.
func (s *Stage) Add(f Finding) {
	if f.Severity != Error {
		return
	}
	kind := f.Code.Entry().Kind
	switch {
	case kind == "" && s.Status != StatusFailed && s.Status != StatusUnsupported:
		s.Status, s.Summary = StatusUnsupported, f.Message
	case kind != "" && (s.Status != StatusFailed || s.FailureKind.BlamesPlugin() && !kind.BlamesPlugin()):
		s.Status, s.FailureKind, s.Summary = StatusFailed, kind, f.Message
	}
}
