// Package worker does one job inside the runner: it prepares a host, or takes a plugin through the stages.
//
// It is the only part of dsh-test that shares a machine with plugin code.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/org/dsh-testkit/internal/container/facts"
	"github.com/org/dsh-testkit/internal/container/judge"
	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Main serves one job on the stream. It returns once the controller has hung up, with no descendant left alive.
func Main(stream io.ReadWriteCloser) error {
	if err := process.Supervise(); err != nil {
		return err
	}
	link, err := wire.Connect(stream)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() { link.Emit(wire.Event{Result: do(ctx, link)}) }()
	<-link.Gone()
	cancel()
	process.KillAll()
	if !link.Job.Isolated { // a container's files go with it; here the controller may be dead
		return errors.Join(removeTree(link.Job.Root), removeTree(link.Job.Temp))
	}
	return nil
}

func do(ctx context.Context, link *wire.Client) *wire.Result {
	result := &wire.Result{}
	e, err := openEnvironment(link)
	switch job := link.Job; {
	case err != nil:
	case job.Lifecycle != nil:
		result, err = runAttempt(ctx, e, job.Lifecycle)
	case job.InstallHost != nil:
		result.Host, err = e.prepareHost(ctx, *job.InstallHost)
	case job.FetchLayer != "":
		err = e.prepareLayer(ctx, job.FetchLayer)
	case job.TrySandbox != "":
		err = e.trySandbox(ctx, job.TrySandbox)
	case job.AskRegistry:
		result.Registry, err = e.defaultRegistry(ctx)
	default:
		err = errors.New("the job is empty")
	}
	if err != nil {
		result.Failure = new(findingOf(err))
	}
	return result
}

// findingOf words the failure of a job. Preparing one returns a finding for what it can explain.
func findingOf(err error) report.Finding {
	if finding, ok := errors.AsType[report.Finding](err); ok {
		return finding
	}
	return judge.Interrupted(interruptionOf(err))
}

func interruptionOf(err error) *facts.Interruption {
	if interruption, ok := errors.AsType[*facts.Interruption](err); ok {
		return interruption
	}
	return &facts.Interruption{Kind: facts.WorkerFailed, Detail: err.Error()}
}

// removeTree also removes what a plugin has made read-only.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	unlock(dir)
	if err := os.RemoveAll(dir); err != nil {
		return fmt.Errorf("remove the worker's directory: %w", err)
	}
	return nil
}

func unlock(dir string) {
	_ = os.Chmod(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(dir + "/" + entry.Name())
		}
	}
}
