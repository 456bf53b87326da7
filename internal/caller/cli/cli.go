// Package cli turns arguments into a plan, and a result into output and an exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/github"
	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/runner"
	"github.com/org/dsh-testkit/internal/container/worker"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

// Process is what the CLI gets from the operating system.
type Process struct {
	Environ        []string
	Stdout, Stderr io.Writer
	// Version is "" in a build that is no release.
	Version string
}

type app struct {
	Process
	noColor bool
}

// Main runs one command and returns its exit code.
func Main(ctx context.Context, args []string, process Process) int {
	a := &app{Process: process}
	var err error
	if slices.Equal(args, []string{runner.WorkerArgument}) && a.getenv(runner.WorkerVariable) != "" {
		err = machineFault(worker.Main(standardStreams{}))
	} else {
		root := a.rootCommand()
		root.SetArgs(append([]string{}, args...)) // with nil, cobra would read os.Args
		err = root.ExecuteContext(ctx)
	}
	if err == nil || errors.Is(err, syscall.EPIPE) { // cobra prints some things itself
		return 0
	}
	for line := range strings.Lines(err.Error()) {
		_, _ = fmt.Fprintln(a.Stderr, "dsh-test:", render.Line(strings.TrimRight(line, "\n")))
	}
	// Not just any error with an exit code: that of a child process is not ours to pass on.
	if coded, ok := err.(interface{ ExitCode() int }); ok {
		return coded.ExitCode()
	}
	return report.Invalid.ExitCode()
}

func (a *app) rootCommand() *cobra.Command {
	root := a.testCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = a.version(), true, true
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	root.Flags().BoolP("version", "V", false, "print the version")
	root.PersistentFlags().BoolVar(&a.noColor, "no-color", false, "print no colours")
	root.AddCommand(
		a.initCommand(), a.compatCommand(), a.batchCommand(), a.mergeCommand(), a.renderCommand(), a.explainCommand(),
		a.doctorCommand(), a.prepareCommand(), a.cacheCommand(), a.schemaCommand(),
		github.Command(github.Deps{
			Getenv: a.getenv, Stdout: a.Stdout, Stderr: a.Stderr, Version: a.version(),
			Run: func(ctx context.Context, args []string, stdout, stderr io.Writer) int {
				return Main(ctx, args, Process{Environ: a.Environ, Stdout: stdout, Stderr: stderr, Version: a.Version})
			},
		}),
	)
	return root
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return fmt.Errorf("%w; did you mean --%s?", err, suggest.Nearest(unknown.GetSpecifiedName(), names))
}

func (a *app) version() string {
	if info, ok := debug.ReadBuildInfo(); a.Version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	} else if a.Version == "" {
		return "dev"
	}
	return a.Version
}

func (a *app) getenv(name string) string {
	for _, entry := range slices.Backward(a.Environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (a *app) style(w io.Writer) render.Style {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || a.getenv("TERM") == "dumb" {
		return render.Style{}
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return render.Style{Live: true, Color: !a.noColor && a.getenv("NO_COLOR") == "", Width: width}
}

// exitError ends the command with a verdict's exit code. Any other error is bad input.
type exitError struct {
	verdict report.Verdict
	message string
}

func (e exitError) Error() string { return e.message }

// ExitCode returns the status for the process.
func (e exitError) ExitCode() int { return e.verdict.ExitCode() }

func machineFault(err error) error {
	if err == nil {
		return nil
	}
	return exitError{report.InfrastructureError, err.Error()}
}

// printed judges a write to standard output. A reader that has seen enough, as `head` has, is no fault.
func printed(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return machineFault(err)
}

// explained gives an error of the controller's its exit code and, unless the input is bad, its remedy.
func explained(c *controller.Controller, err error) error {
	if _, invalid := errors.AsType[controller.InvalidError](err); err == nil || invalid {
		return err
	}
	finding := c.Explain(err)
	return exitError{report.InfrastructureError, finding.Message + "\n" + finding.Fix}
}

// standardStreams is a worker's stream.
type standardStreams struct{}

func (standardStreams) Read(p []byte) (int, error)  { return os.Stdin.Read(p) }
func (standardStreams) Write(p []byte) (int, error) { return os.Stdout.Write(p) }
func (standardStreams) Close() error                { return os.Stdout.Close() }
