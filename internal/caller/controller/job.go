package controller

import (
	"context"
	"errors"
	"time"

	"github.com/org/dsh-testkit/internal/caller/gateway"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// GitHub kills a cancelled step 7.5 s after it signals it.
const interruptedCleanup = 4 * time.Second

// job is one worker's life.
type job struct {
	spec    runner.Spec
	session wire.Session
	gateway gateway.Config
	cleanup time.Duration
	// limit ends a worker that has not kept its own time limits.
	limit time.Duration

	// These come from the runner.
	imageID  string
	warnings []string
}

// do starts a worker, serves it and disposes of it. With a result, an error is about the disposal.
func (b *base) do(j *job) (*wire.Result, error) {
	platform, err := b.platform()
	if err != nil {
		return nil, err
	}
	worker, err := b.runner.Start(b.ctx, j.spec)
	if err != nil {
		return nil, b.runnerFault(err)
	}
	j.imageID, j.warnings = worker.ImageID, worker.Warnings
	ctx, cancel := context.WithTimeoutCause(b.ctx, j.limit, report.RunTimeout.Errorf("The worker did not finish in %s and was killed.", j.limit))
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = worker.Stream.Close() })()

	j.gateway.Registry, j.gateway.Guard = b.registry, b.guard
	j.gateway.Guard.Trusting = j.session.Job.Lifecycle == nil
	gate := gateway.New(ctx, j.gateway)
	work := &j.session.Job
	work.Root, work.Temp, work.Toolkit, work.Isolated = worker.Root, worker.Temp, worker.Toolkit, platform.Isolated
	work.Env, work.CA = b.settings.Passed(), b.ca
	if proxy := b.settings.Proxy(); !platform.Isolated {
		work.Env = append(work.Env, "HTTP_PROXY="+proxy.HTTPProxy, "HTTPS_PROXY="+proxy.HTTPSProxy)
	}
	j.session.Gateway = gate
	result, serveErr := j.session.Serve(worker.Stream)
	stopped := context.Cause(ctx)

	ending, disposeErr := b.dispose(worker, j.cleanup)
	switch {
	case result == nil && stopped != nil:
		return nil, stopped
	case gate.LocalError() != nil:
		return nil, gate.LocalError()
	case errors.Is(serveErr, wire.ErrCut):
		return nil, report.WorkerLost.Errorf("The worker's stream ended before its work did: %s.", ending)
	case serveErr != nil:
		return nil, serveErr
	case disposeErr != nil:
		return result, report.CleanupFailed.Errorf("%s", sentence(disposeErr))
	}
	return result, nil
}

func (c *Controller) dispose(worker *runner.Worker, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), limit)
	defer cancel()
	defer context.AfterFunc(c.ctx, func() { time.AfterFunc(interruptedCleanup, cancel) })()
	return worker.Dispose(ctx)
}
