// Package github holds the steps of the GitHub action: annotations, the job summary, outputs and the Check.
//
// Each step is a process of its own, so that only the one that publishes is given a token. They share a state file.
// A step records what went wrong and succeeds; the last one ends with the run's exit code.
package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sethvargo/go-githubactions"
	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Deps is what the steps need from the process and from the rest of the CLI.
type Deps struct {
	Getenv         func(string) string
	Stdout, Stderr io.Writer
	Version        string
	// Run is the whole CLI, in this process. It returns the exit code.
	Run func(ctx context.Context, args []string, stdout, stderr io.Writer) int
}

// Command returns `dsh-test github`, whose subcommands action.yml calls.
func Command(deps Deps) *cobra.Command { return newJob(deps).command() }

// job is the workflow job that a step runs in.
type job struct {
	Deps
	actions *githubactions.Action
	// wait pauses between tries of an API call.
	wait func(context.Context, time.Duration) error
}

func newJob(deps Deps) *job {
	actions := githubactions.New(githubactions.WithWriter(deps.Stdout), githubactions.WithGetenv(deps.Getenv))
	return &job{Deps: deps, actions: actions, wait: sleep}
}

func (j *job) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "github",
		Short: "Steps of the GitHub action",
		Long:  "The steps that action.yml calls. They read the runner's variables, and are no stable interface.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.AddCommand(
		j.step("plan", "Check the inputs, and name the cache entry, the artifact and the Check", j.claimState, j.plan),
		j.step("prepare", "Prepare the host, with no plugin code", j.loadState, j.prepare),
		j.step("run", "Run the scenario, with workflow commands switched off", j.loadState, j.run),
		j.step("report", "Write the annotations, the job summary and the outputs", j.loadState, j.report),
		j.step("publish", "Create the Check, for this run or for another's artifact", j.loadState, j.publish),
		j.step("finish", "End with the run's exit code", j.loadState, finish),
	)
	return root
}

func (j *job) step(name, short string, open func() (*state, error), do func(context.Context, *state) error) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// go-githubactions panics without the first two.
			for _, variable := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "RUNNER_TEMP"} {
				if j.Getenv(variable) == "" {
					return exitError{report.Invalid.ExitCode(), fmt.Sprintf("`github %s` is a step of the action: %s is not set", name, variable)}
				}
			}
			s, err := open()
			if err == nil {
				err = do(cmd.Context(), s)
			}
			if err != nil && !errors.As(err, &exitError{}) {
				j.annotateProblem(problem{Message: fmt.Sprintf("The action's %s step failed: %v", name, err)})
				return exitError{code: report.InfrastructureError.ExitCode()}
			}
			return err
		},
	}
}

func finish(_ context.Context, s *state) error {
	if s.ExitCode == 0 {
		return nil
	}
	return exitError{code: s.ExitCode}
}

// exitError asks the CLI for an exit code. With no message it prints nothing.
type exitError struct {
	code    int
	message string
}

func (e exitError) Error() string { return e.message }

// ExitCode returns the status for the process.
func (e exitError) ExitCode() int { return e.code }
