package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

var errTimeLimit = errors.New("time limit")

// runner runs commands with their logs streamed to the controller and searched for the canary.
type runner struct {
	link   *wire.Client
	limit  scenario.Milliseconds
	canary canary.Canary

	// last is the latest command, and files the logs and evidence, since the last drain.
	last   *process.Logged
	files  []string
	output process.Outcome

	mu         sync.Mutex
	canaryLogs []string
	written    sync.Map // the names of the logs that are not empty
}

// Start implements process.Runner.
func (r *runner) Start(command process.Command) (*process.Logged, error) {
	logs := logNames(command.Step)
	return process.StartLogged(command, r.newLog(logs[0]), r.newLog(logs[1]))
}

// Run implements process.Runner.
func (r *runner) Run(ctx context.Context, command process.Command) (process.Outcome, error) {
	running, err := r.Start(command)
	if err != nil {
		return process.Outcome{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.limit.Duration(), &facts.Interruption{Kind: facts.CommandTimedOut, Step: command.Step, Limit: r.limit})
	defer cancel()
	if _, err = running.Wait(limited); err != nil || !command.KeepStrays {
		process.KillStrays()
	}
	running.Close()
	r.note(running)
	// Even a command that succeeded is not judged after a fault: it may have left out an optional dependency.
	switch traffic, linkErr := r.link.Enter(""); {
	case linkErr != nil:
		err = linkErr
	case traffic.Fault != "":
		err = registryFailure(traffic.Fault)
	case err != nil && traffic.Waiting:
		err = registryFailure("The registry was still being waited for when the step " + command.Step + " ran out of time")
	default:
		err = cmp.Or(flooding(running), err)
	}
	return running.Output(), err
}

func registryFailure(detail string) error {
	return &facts.Interruption{Kind: facts.RegistryFailed, Detail: detail}
}

// flooding returns an error for a command that has printed too much.
func flooding(running *process.Logged) error {
	if stream := running.Flooded(); stream != "" {
		return &facts.Interruption{Kind: facts.OutputFlooded, Step: running.Command.Step, Detail: stream}
	}
	return nil
}

func logNames(step string) []string {
	return []string{"logs/" + step + ".stdout.log", "logs/" + step + ".stderr.log"}
}

// note makes a command, which may still be running, the latest.
func (r *runner) note(command *process.Logged) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last, r.files = command, append(r.files, logNames(command.Command.Step)...)
}

// drain returns the latest command, all files, and that command's logs that are not empty, and starts afresh.
func (r *runner) drain() (command *facts.Command, files, logs []string) {
	last := r.last
	if r.last, r.files, files = nil, nil, r.files; last == nil {
		return nil, files, nil
	}
	r.output = last.Output()
	command = &facts.Command{Argv: last.Command.Argv, Signal: r.output.Signal}
	if last.Ended() && command.Signal == "" {
		command.ExitCode = new(r.output.Code)
	}
	return command, files, slices.DeleteFunc(logNames(last.Command.Step), func(log string) bool {
		_, hasContent := r.written.Load(log)
		return !hasContent
	})
}

// lastOutput returns the end of what the command of the last drain printed.
func (r *runner) lastOutput() string {
	tail := func(text string) string { return text[max(len(text)-16<<10, 0):] }
	return tail(r.output.Stdout) + "\n" + tail(r.output.Stderr)
}

// save stores one whole file of evidence.
func (r *runner) save(name string, data []byte) {
	if file, err := r.link.Evidence(name); err == nil { // without a controller there is nobody to tell
		_, _ = file.Write(data)
		_ = file.Close()
	}
	r.files = append(r.files, name)
}

// leakedIn lists the logs in which the canary has appeared.
func (r *runner) leakedIn() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.canaryLogs
}
