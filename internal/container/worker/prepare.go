package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/org/dsh-testkit/internal/container/process"
	"github.com/org/dsh-testkit/internal/dsh"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
	"github.com/org/dsh-testkit/internal/shared/words"
)

// prepareHost installs the host and streams it out as a tar that unpacks to wire.ToolkitDir.
func (e *environment) prepareHost(ctx context.Context, spec wire.HostSpec) (*wire.HostInfo, error) {
	e.Toolkit = e.dir("toolkit")
	upload := func() (io.ReadCloser, error) { return e.link.Upload("host") }
	info, err := dsh.Install(ctx, e.runner, e.download, upload, e.toolEnv(), e.Toolkit, spec)
	if err != nil {
		return nil, err
	}
	return info, e.sendLayer(func(tar *archive.Writer) error { return tar.AddTree(wire.ToolkitDir, e.Toolkit, dsh.NeverLoaded) })
}

func (e *environment) sendLayer(fill func(*archive.Writer) error) error {
	out, err := e.link.Layer()
	if err != nil {
		return err
	}
	tar := archive.NewWriter(out)
	if err := fill(tar); err != nil {
		return err
	}
	return errors.Join(tar.Close(), out.Close())
}

// trySandbox checks that the kernel and the container give a backend what it is built on.
func (e *environment) trySandbox(ctx context.Context, backend string) error {
	if backend == scenario.Landlock {
		if err := process.TryLandlock(); err != nil {
			return report.SandboxUnavailable.Errorf("Landlock is refused: %v.", err)
		}
		return nil
	}
	argv := []string{"unshare", "--user", "--map-root-user", "--mount", "true"} // it also remounts /, which is what AppArmor denies
	outcome, err := e.runner.Run(ctx, process.Command{Step: "unshare", Argv: argv, Dir: e.Root, Env: e.toolEnv()})
	if err == nil && !outcome.OK() {
		err = report.SandboxUnavailable.Errorf("User namespaces are refused: %s.", strings.TrimSpace(outcome.Stderr))
	}
	return err
}

// defaultRegistry asks npm, with no settings at all, which registry it would use.
func (e *environment) defaultRegistry(ctx context.Context) (string, error) {
	outcome, err := e.runner.Run(ctx, process.Command{
		Step: "npm-config", Argv: []string{"npm", "config", "get", "registry"}, Dir: e.dir("tooling/home"),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + e.dir("tooling/home"), "TMPDIR=" + e.dir("tooling/tmp"), "npm_config_update_notifier=false"},
	})
	if err == nil && !outcome.OK() {
		err = fmt.Errorf("npm does not run: %s", words.Excerpt(outcome.Stderr))
	}
	return strings.TrimSpace(outcome.Stdout), err
}
