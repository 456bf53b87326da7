// Package local runs the worker as a plain process. Plugin code then has all the rights of the caller.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

// Runner starts workers on this machine.
type Runner struct {
	// Dir is where the workers' roots go. It must not lie in the temp directory, which bwrap hides from children.
	Dir string
	// Path is the PATH on which Node is.
	Path string
}

// Describe checks for Node.
func (r *Runner) Describe(ctx context.Context) (runner.Platform, error) {
	platform := runner.Platform{Name: "local", Arch: runtime.GOARCH}
	if runtime.GOOS != "linux" {
		return platform, errors.New("the local runner works only on Linux; use the Docker runner")
	}
	version, err := exec.CommandContext(ctx, "node", "--version").Output()
	var major, minor int
	if _, _ = fmt.Sscanf(string(version), "v%d.%d", &major, &minor); err != nil || major*100+minor < 2219 {
		return platform, fmt.Errorf("the local runner needs Node 22.19 or later on the PATH, and found %q", strings.TrimSpace(string(version)))
	}
	self, err := os.Executable()
	if err == nil {
		platform.Identity = strings.TrimSpace(string(version)) + " " + runtime.GOARCH
		platform.WorkerDigest, err = runner.FileDigest(self)
	}
	return platform, err
}

// Capacity returns how many workers the machine can run at once.
func (*Runner) Capacity(context.Context) int { return runtime.NumCPU() }

// Close has nothing to release.
func (*Runner) Close() {}

// Prepare has nothing to do, since every worker gets a copy of its own.
func (*Runner) Prepare(context.Context, runner.Spec) error { return nil }

// Start unpacks the layers afresh, because a plugin here could write to them.
func (r *Runner) Start(_ context.Context, spec runner.Spec) (_ *runner.Worker, err error) {
	worker := &runner.Worker{}
	remove := func() error { return errors.Join(os.RemoveAll(worker.Root), os.RemoveAll(worker.Temp)) }
	defer func() {
		if err != nil {
			_ = remove()
		}
	}()
	if worker.Root, err = makeDir(r.Dir); err != nil {
		return nil, err
	}
	if worker.Temp, err = makeDir(os.TempDir()); err != nil {
		return nil, err
	}
	worker.Toolkit = filepath.Join(worker.Root, wire.ToolkitDir)
	for _, layer := range spec.Layers {
		if err := unpack(layer, worker.Root); err != nil {
			return nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var stderr runner.Head
	command := exec.Command(self, runner.WorkerArgument)
	command.Dir, command.Env, command.Stderr = "/", []string{"PATH=" + r.Path, runner.WorkerVariable + "=1"}, &stderr
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	worker.Stream = pipes{out, in}
	worker.Dispose = func(ctx context.Context) (string, error) {
		_ = worker.Stream.Close() // on this the worker kills its descendants and removes its directories
		defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
		_ = command.Wait()
		return stderr.Ending(command.ProcessState.ExitCode()), remove()
	}
	return worker, command.Start()
}

func makeDir(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "dsh-testkit-")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir) // stack traces hold real paths
}

func unpack(layer runner.Layer, dir string) error {
	tar, err := layer.Open()
	if err != nil {
		return err
	}
	defer tar.Close()
	return archive.Extract(tar, dir)
}

type pipes struct {
	io.ReadCloser
	in io.WriteCloser
}

func (p pipes) Write(data []byte) (int, error) { return p.in.Write(data) }
func (p pipes) Close() error                   { return errors.Join(p.in.Close(), p.ReadCloser.Close()) }
