package worker

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/canary"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

var errTimeLimit = errors.New("time limit")

// runner runs commands with their logs streamed to the controller and searched for the canary.
type runner struct {
	link   *wire.Client
	limit  time.Duration
	canary canary.Canary
	// ended, when set, sees each command after it has ended and before what it left running is killed.
	ended func(*process.Logged)

	mu         sync.Mutex
	canaryLogs []string
	written    sync.Map // the names of the logs that are not empty
}

// Start implements process.Runner.
func (r *runner) Start(command process.Command) (*process.Logged, error) {
	stdout, stderr := logNames(command.Step)
	return process.StartLogged(command, r.newLog(stdout), r.newLog(stderr))
}

// Run implements process.Runner.
func (r *runner) Run(ctx context.Context, command process.Command) (process.Outcome, error) {
	running, err := r.Start(command)
	if err != nil {
		return process.Outcome{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, r.limit, errTimeLimit)
	defer cancel()
	_, err = running.Wait(limited)
	if r.ended != nil {
		r.ended(running)
	}
	process.KillStrays()
	running.Close()

	// Even a command that succeeded is not judged after a fault: it may have left out an optional dependency.
	traffic, linkErr := r.link.Enter("")
	switch {
	case linkErr != nil:
		err = linkErr
	case traffic.Fault != "":
		err = report.RegistryUnavailable.Errorf("%s.", traffic.Fault)
	case err != nil && traffic.Waiting:
		err = report.RegistryUnavailable.Errorf("The registry was still being waited for when the step %s ran out of time.", command.Step)
	case running.Flooded() != "":
		err = flood(running)
	case errors.Is(err, errTimeLimit):
		err = report.RunTimeout.Errorf("The step %s did not finish in %s (timeouts.installMs).", command.Step, r.limit)
	}
	return running.Output(), err
}

func flood(running *process.Logged) report.Finding {
	return report.OutputFlood.Errorf("The step %s printed more than 8 MiB on %s.", running.Command.Step, running.Flooded())
}

func logNames(step string) (stdout, stderr string) {
	return "logs/" + step + ".stdout.log", "logs/" + step + ".stderr.log"
}

// save stores one whole file of evidence.
func (r *runner) save(name string, data []byte) {
	if file, err := r.link.Evidence(name); err == nil { // without a controller there is nobody to tell
		_, _ = file.Write(data)
		_ = file.Close()
	}
}

// leakedIn lists the logs in which the canary has appeared.
func (r *runner) leakedIn() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.canaryLogs
}

// log opens its file on first use, so that a host which is never let boot leaves none.
type log struct {
	runner  *runner
	name    string
	scanner *canary.Scanner
	file    func() (io.WriteCloser, error)
}

func (r *runner) newLog(name string) *log {
	return &log{r, name, r.canary.Scanner(), sync.OnceValues(func() (io.WriteCloser, error) { return r.link.Evidence(name) })}
}

func (l *log) Write(data []byte) (int, error) {
	l.runner.written.Store(l.name, nil)
	if !l.scanner.Found {
		if _, _ = l.scanner.Write(data); l.scanner.Found {
			l.runner.mu.Lock()
			l.runner.canaryLogs = append(l.runner.canaryLogs, l.name)
			l.runner.mu.Unlock()
		}
	}
	file, err := l.file()
	if err != nil {
		return 0, err
	}
	return file.Write(data)
}

func (l *log) Close() error {
	file, err := l.file()
	if err != nil {
		return err
	}
	return file.Close()
}

func stepOfLog(name string) string {
	step, _, _ := strings.Cut(strings.TrimPrefix(name, "logs/"), ".")
	return step
}
