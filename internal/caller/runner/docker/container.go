package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Start runs a worker.
func (r *Runner) Start(ctx context.Context, spec runner.Spec) (*runner.Worker, error) {
	imageID, err := r.image(ctx, r.stack(spec))
	if err != nil {
		return nil, err
	}
	version, err := r.version()
	if err != nil {
		return nil, fmt.Errorf("ask for the engine's version: %w", err)
	}
	create := r.createOnDocker
	if isPodman(version) {
		create = r.createOnPodman
	}
	created, err := create(ctx, imageID, spec)
	if err != nil {
		return nil, err
	}
	id := created.ID
	// From here on the container must be removed whatever happens to ctx.
	lifetime, done := context.WithCancel(context.WithoutCancel(ctx))
	c := &running{Runner: r, id: id, done: done}
	c.exited, c.waitFailed = r.api.ContainerWait(lifetime, id, container.WaitConditionRemoved)
	attached, err := r.api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err == nil {
		c.stream = newStream(attached, &c.stderr)
		err = r.api.ContainerStart(lifetime, id, container.StartOptions{})
	}
	if err != nil {
		limited, cancel := context.WithTimeout(lifetime, 5*time.Second)
		defer cancel()
		_, _ = c.dispose(limited) // the first error says more
		return nil, fmt.Errorf("start the container: %w", err)
	}
	return &runner.Worker{
		Stream: c.stream, Root: workDir, Temp: tempDir, Toolkit: "/" + wire.ToolkitDir, ImageID: imageID, Warnings: created.Warnings, Dispose: c.dispose,
	}, nil
}

// create is not cancelled half-way, since nobody would learn the id of a container that the engine made all the same.
func (r *Runner) create(ctx context.Context, config *container.Config, host *container.HostConfig) (container.CreateResponse, error) {
	if err := context.Cause(ctx); err != nil {
		return container.CreateResponse{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	config.Labels = map[string]string{ownerLabel: thisOwner()}
	created, err := r.api.ContainerCreate(ctx, config, host, nil, nil, "")
	if err != nil {
		return created, fmt.Errorf("create the container: %w", err)
	}
	return created, nil
}

// remove tolerates a container that is gone or already going.
func (r *Runner) remove(ctx context.Context, id string) error {
	err := r.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return err
}

type running struct {
	*Runner
	id         string
	stream     *stream
	stderr     runner.Head
	exited     <-chan container.WaitResponse
	waitFailed <-chan error
	done       context.CancelFunc
}

func (c *running) dispose(ctx context.Context) (string, error) {
	defer c.done()
	if c.stream != nil {
		_ = c.stream.Close()
	}
	if err := c.remove(ctx, c.id); err != nil {
		return "the engine no longer answers", fmt.Errorf("remove the container %.12s: %w", c.id, err)
	}
	select {
	case exit := <-c.exited:
		return c.stderr.Ending(int(exit.StatusCode)), nil
	case err := <-c.waitFailed: // the removal has been accepted; only the exit status is lost
		return fmt.Sprintf("the engine lost track of the container (%v)", err), nil
	case <-ctx.Done():
		return "", fmt.Errorf("remove the container %.12s: %w", c.id, context.Cause(ctx))
	}
}

// stream is the worker's standard input and output.
type stream struct {
	*io.PipeReader
	attached types.HijackedResponse
}

func newStream(attached types.HijackedResponse, stderr io.Writer) *stream {
	reader, writer := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(writer, stderr, attached.Reader)
		writer.CloseWithError(err)
	}()
	return &stream{reader, attached}
}

func (s *stream) Write(data []byte) (int, error) { return s.attached.Conn.Write(data) }
func (s *stream) Close() error                   { return errors.Join(s.attached.Conn.Close(), s.PipeReader.Close()) }
