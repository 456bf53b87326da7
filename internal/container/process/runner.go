package process

import (
	"context"
	"os"
)

// NoFetchProxy, added to an environment, saves Node the tenth of a second that it spends on the proxy at each start.
// It is for commands that run none of a plugin's code.
const NoFetchProxy = "NODE_USE_ENV_PROXY=0"

// Command is a step of the lifecycle, whose output becomes logs/<Step>.stdout.log and .stderr.log.
type Command struct {
	Step      string
	Argv, Env []string
	Dir       string
	Files     []*os.File
	// KeepStrays leaves alive what the command started, for the caller to look at and to end.
	KeepStrays bool
}

// Outcome is how a command ended and what it printed.
type Outcome struct {
	Status
	Stdout, Stderr string
}

// Text returns both streams.
func (o Outcome) Text() string { return o.Stdout + "\n" + o.Stderr }

// Runner runs commands and keeps their logs.
type Runner interface {
	// Run waits for the command. One that fails is an Outcome; an error means that it could not be
	// judged, because of a time limit, a flood of output or the registry.
	Run(context.Context, Command) (Outcome, error)
	// Start leaves the command running. The caller closes it.
	Start(Command) (*Logged, error)
}
