package docker

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// The owned root must not lie under /tmp, and the host's temp directory must, or bwrap's private /tmp would not show.
const (
	workDir = "/work"
	tempDir = "/tmp"
)

// Limits on one container. Files count against memory, so the two file systems together stay below it.
const (
	memoryBytes = 6 << 30
	workSize    = "size=4g,nr_inodes=1000000"
	tempSize    = "size=512m,nr_inodes=200000"
	maxTasks    = 1024
	maxCPUs     = 4
)

// userNamespacesProfile is Docker's default seccomp profile, plus the calls that bwrap needs. A test keeps it current.
//
//go:embed seccomp-userns.json
var userNamespacesProfile string

// containerUser is the caller, or an unprivileged user when the caller is root or has no number.
func containerUser() (uid, gid int) {
	const unprivileged = 65532
	if uid, gid = os.Getuid(), os.Getgid(); uid <= 0 {
		return unprivileged, unprivileged
	} else if gid == 0 {
		gid = unprivileged
	}
	return uid, gid
}

func hardened(imageID string, spec runner.Spec) (*container.Config, *container.HostConfig) {
	uid, gid := containerUser()
	mount := fmt.Sprintf("rw,exec,nosuid,nodev,mode=0755,uid=%d,gid=%d,", uid, gid)
	config := &container.Config{
		Image: imageID, User: fmt.Sprintf("%d:%d", uid, gid), WorkingDir: "/",
		Entrypoint: []string{"/" + workerPath}, Cmd: []string{runner.WorkerArgument}, Env: []string{runner.WorkerVariable + "=1"},
		// With StdinOnce the worker sees the end of its stream when the controller dies, and ends itself.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	const period = 100_000 // microseconds
	host := &container.HostConfig{
		AutoRemove: true, ReadonlyRootfs: true, NetworkMode: "none", IpcMode: container.IPCModePrivate,
		CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
		// The worker is the init process. Docker's own would hold the stream open to any process of the same user, through /proc/1/fd.
		Init: new(false),
		// The default driver would store the raw stream on the daemon's disk.
		LogConfig: container.LogConfig{Type: "none"},
		Tmpfs:     map[string]string{workDir: mount + workSize, tempDir: mount + tempSize},
		Resources: container.Resources{
			Memory: memoryBytes, MemorySwap: memoryBytes, PidsLimit: new(int64(maxTasks)), CPUPeriod: period, CPUQuota: maxCPUs * period,
			Ulimits: []*container.Ulimit{{Name: "core"}},
		},
	}
	if spec.UserNamespaces {
		// Docker's AppArmor profile denies every mount. Newer hosts mount a new /proc, which the kernel refuses while parts of the old one are masked.
		host.SecurityOpt = append(host.SecurityOpt, "seccomp="+userNamespacesProfile, "apparmor=unconfined")
		host.MaskedPaths, host.ReadonlyPaths = []string{}, []string{}
	}
	return config, host
}

// Start runs a worker.
func (r *Runner) Start(ctx context.Context, spec runner.Spec) (*runner.Worker, error) {
	imageID, err := r.image(ctx, r.stack(spec))
	if err != nil {
		return nil, err
	}
	config, host := hardened(imageID, spec)
	created, err := r.create(ctx, config, host)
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
	case <-c.waitFailed: // the removal has been accepted; only the exit status is lost
		return "the engine lost track of the container", nil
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
