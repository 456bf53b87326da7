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
	s, err := openSite(link)
	switch job := link.Job; {
	case err != nil:
	case job.Lifecycle != nil:
		result = newLifecycle(s, job.Lifecycle).run(ctx)
	case job.InstallHost != nil:
		result.Host, err = s.prepareHost(ctx, *job.InstallHost)
	case job.FetchLayer != "":
		err = s.prepareLayer(ctx, job.FetchLayer)
	case job.TrySandbox != "":
		err = s.trySandbox(ctx, job.TrySandbox)
	case job.AskRegistry:
		result.Registry, err = s.defaultRegistry(ctx)
	default:
		err = errors.New("the job is empty")
	}
	if err != nil {
		result.Failure = new(findingOf(err))
	}
	return result
}

// findingOf returns the finding that an error carries. Any other error is ours.
func findingOf(err error) report.Finding {
	if finding, ok := errors.AsType[report.Finding](err); ok {
		return finding
	}
	return report.InternalError.Errorf("The worker failed: %v.", err)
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
