package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/scaffold"
	"github.com/org/dsh-testkit/internal/caller/source"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
	"github.com/org/dsh-testkit/internal/shared/wire"
)

type initFlags struct {
	runFlags
	host, repoRoot string
	force, offline bool
}

func (a *app) initCommand() *cobra.Command {
	flags := &initFlags{}
	cmd := &cobra.Command{
		Use:   "init [dir]",
		Short: "Write a scenario, two workflows and a guide for coding agents",
		Long: `Runs the plugin once and writes four files to review: dsh-testkit.yaml with what the run saw,
a GitHub workflow for pull requests, a nightly one that tries each new DSH release, and
.agents/skills/dsh-testkit/SKILL.md. A fault is never recorded as accepted.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.initialize(cmd.Context(), flags, append(args, ".")[0])
		},
	}
	flags.set = cmd.Flags()
	flags.set.StringVar(&flags.host, "dsh", "", "the host `VERSION` to record (default: the newest working release that the plugin's ranges allow)")
	flags.set.StringVar(&flags.repoRoot, "repo-root", "", "the `DIR` that gets the workflows and the guide (default: the repository's root)")
	flags.set.BoolVar(&flags.force, "force", false, "replace files that differ")
	flags.set.BoolVar(&flags.offline, "offline", false, "run nothing; read only the manifest and the patch")
	flags.machineFlags.add(cmd)
	return cmd
}

func (a *app) initialize(ctx context.Context, flags *initFlags, dir string) error {
	if flags.host != "" {
		flags.hosts = []string{flags.host}
		if err := scenario.CheckFlag("--dsh", "dsh.version", flags.host); err != nil {
			return err
		}
	}
	plan, err := flags.planOf(request{source: dir, dir: ".", noScenario: true})
	if err != nil {
		return err
	}
	plugin := plan.Plugins[0]
	if plugin.Subject.Kind != wire.Directory {
		return fmt.Errorf("init needs the plugin's directory, and %q is none", dir)
	}
	project, err := scaffold.Open(plugin.Subject, flags.repoRoot, flags.force)
	if err != nil {
		return err
	}
	if flags.offline {
		return a.writeScaffold(project, project.Declared(flags.host))
	}
	result, runDir, err := a.run(ctx, flags.machineFlags, plan)
	if err != nil {
		return err
	}
	verdict := a.show(result, runDir, false)
	if result.Verdict == report.InfrastructureError {
		return exitError{result.Verdict, "nothing was written, since the plugin could not be run; `dsh-test init --offline` writes the files without a run"}
	}
	a.printf("\n")
	if err := a.writeScaffold(project, scaffold.Observed(result)); err != nil {
		return err
	}
	return verdict
}

func (a *app) writeScaffold(project *scaffold.Project, facts scaffold.Facts) error {
	written, err := project.Write(facts)
	for _, file := range written {
		a.printf("%-9s %s\n", file.Action, render.Line(source.Display(file.Path)))
	}
	if err == nil {
		a.printf("Review these files and commit them. Then run dsh-test in the plugin's directory.\n")
	}
	return err
}
