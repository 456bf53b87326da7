package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/suggest"
)

func (a *app) testCommand() *cobra.Command {
	flags := &runFlags{}
	cmd := &cobra.Command{
		Use:   "dsh-test [source]",
		Short: "The release gate for DeepSeek Harness plugins",
		Long: `Packs a plugin and takes it through install, boot, use, update and removal on the
real DSH host, in a disposable container. It says what broke and how to fix it.

The source is a directory (default: the scenario's, else this one), a tarball, an
exact npm spec, or a Git spec pinned to a commit.

Exit codes: 0 passed, 1 failed, 2 bad input, 3 engine, registry or host at fault,
4 something required could not be observed, 5 flaky.`,
		Example: `  dsh-test
  dsh-test my-plugin@1.2.0 --dsh 0.1.0-rc.8
  dsh-test . --update-from my-plugin@1.1.0 --suite full`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.singlePlan(args)
			if err != nil {
				return withCommandHint(cmd, args, err)
			}
			if unused := flags.unusedScenario(plan.Plugins[0], args); unused != "" {
				_, _ = fmt.Fprintf(a.Stderr, "Note: %s is not used, since ./%s names that plugin.\n", render.Line(unused), scenario.FileName)
			}
			result, dir, err := a.run(cmd.Context(), flags.machineFlags, plan)
			if err != nil {
				return err
			}
			return a.show(result, dir, flags.json)
		},
	}
	flags.add(cmd)
	return cmd
}

// withCommandHint catches a mistyped command, which would otherwise be taken for a source.
func withCommandHint(root *cobra.Command, args []string, err error) error {
	var names []string
	for _, command := range root.Commands() {
		names = append(names, command.Name())
	}
	if len(args) == 1 {
		if _, statErr := source.Real(args[0]); statErr != nil && suggest.Close(args[0], names) != "" {
			return fmt.Errorf("%w\nfor a command, did you mean `dsh-test %s`?", err, suggest.Close(args[0], names))
		}
	}
	return err
}

// singlePlan refuses all bad input that can be known without the engine or the registry.
func (f *runFlags) singlePlan(args []string) (*controller.Plan, error) {
	return f.planOf(request{source: append(args, "")[0], dir: ".", scenarioHere: true})
}

func (f *runFlags) planOf(r request) (*controller.Plan, error) {
	plan, err := f.plan()
	if err != nil {
		return nil, err
	}
	p, err := f.plugin(r)
	if err != nil {
		return nil, err
	}
	for _, s := range slices.Concat([]*source.Source{p.Subject, p.UpdateFrom}, p.With) {
		if s == nil {
			continue
		}
		if err := s.Preflight(); err != nil {
			return nil, err
		}
	}
	plan.Plugins = []*controller.Plugin{p}
	return plan, nil
}

func (a *app) run(ctx context.Context, machine machineFlags, plan *controller.Plan) (*report.Report, string, error) {
	c, done, err := a.newController(ctx, machine)
	if err != nil {
		return nil, "", err
	}
	defer done()
	result, dir, err := c.Run(plan)
	return result, dir, explained(c, err)
}

// show prints a result and ends with its verdict.
func (a *app) show(result *report.Report, dir string, asJSON bool) error {
	var err error
	if asJSON {
		err = rundir.Project(a.Stdout, report.FileName, result, dir)
	} else {
		err = render.Terminal(a.Stdout, result, dir, a.style(a.Stdout))
	}
	if err = printed(err); err != nil || result.Verdict == report.Passed {
		return err
	}
	return exitError{verdict: result.Verdict}
}

func (a *app) prepareCommand() *cobra.Command {
	flags, onlyKey := &runFlags{}, false
	cmd := &cobra.Command{
		Use:   "prepare [source]",
		Short: "Fill the cache with the hosts that a run needs, running no plugin code",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.singlePlan(args)
			if err != nil {
				return err
			}
			c, done, err := a.newController(cmd.Context(), flags.machineFlags)
			if err != nil {
				return err
			}
			defer done()
			if !onlyKey {
				return explained(c, c.Prepare(plan))
			}
			key, err := c.CacheKey(plan)
			if err != nil {
				return explained(c, err)
			}
			_, err = fmt.Fprintln(a.Stdout, key)
			return printed(err)
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&onlyKey, "key", false, "only print a cache key for what would be prepared")
	return cmd
}
