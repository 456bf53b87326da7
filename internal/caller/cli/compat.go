package cli

import (
	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/controller"
)

func (a *app) compatCommand() *cobra.Command {
	flags, all := &runFlags{subcommand: []string{"compat"}}, false
	cmd := &cobra.Command{
		Use:   "compat [source]",
		Short: "Find the hosts that a plugin works on, and the release that breaks it",
		Long: `Runs the plugin on the oldest and the newest host in its declared range and on the
newest release, and bisects where they differ. The candidates are npm's releases and,
where pip is there, the wheels. A host that is itself broken is passed over.

It exits 1 only when the declared range holds a host on which the plugin fails.`,
		Example: `  dsh-test compat
  dsh-test compat my-plugin@1.2.0 --all
  dsh-test compat --dsh 0.1.0-rc.8 --dsh pypi:latest`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.singlePlan(args)
			if err != nil {
				return err
			}
			plan.Comparison = &controller.Comparison{Hosts: flags.hosts, All: all}
			result, dir, err := a.run(cmd.Context(), flags.machineFlags, plan)
			if err != nil {
				return err
			}
			return a.show(result, dir, flags.json)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "run every candidate, instead of bisecting")
	cmd.Flags().StringArrayVar(&flags.hosts, "dsh", nil, "a candidate `HOST`; repeatable (default: every published one, whatever the scenario says)")
	flags.addShared(cmd)
	return cmd
}
