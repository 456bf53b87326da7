package cli

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/shared/report"
)

func (a *app) doctorCommand() *cobra.Command {
	machine := &machineFlags{}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the cache, the engine, the images, the registry and the sandbox backends",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, done, err := a.newController(cmd.Context(), *machine)
			if err != nil {
				return err
			}
			checkups := c.Doctor()
			done()
			for _, checkup := range checkups {
				mark := "✓"
				if checkup.Remedy != "" && checkup.Optional {
					mark = "!"
				} else if checkup.Remedy != "" {
					mark, err = "✗", exitError{verdict: report.InfrastructureError}
				}
				a.printf("%s %-9s %s\n", mark, checkup.Name, render.Line(checkup.Detail))
				if checkup.Remedy != "" {
					a.printf("  %-9s %s\n", "fix", render.Line(checkup.Remedy))
				}
			}
			return err
		},
	}
	machine.add(cmd)
	return cmd
}

func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.Stdout, format, args...) }

// forEachRunner visits the cache of each runner, Docker's last.
func (a *app) forEachRunner(ctx context.Context, visit func(*controller.Controller) error) error {
	for _, name := range []controller.RunnerName{controller.Local, controller.Docker} {
		c, done, err := a.newController(ctx, machineFlags{runner: name, unsafeLocal: true, hostResolution: controller.AsOfRelease})
		if err != nil {
			return err
		}
		err = explained(c, visit(c))
		if done(); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) cacheCommand() *cobra.Command {
	all := false
	subcommand := func(name, short string, run func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) }}
	}
	prune := subcommand("prune", "Remove what is past the size bound, old images and abandoned containers", func(ctx context.Context) error { return a.prune(ctx, all) })
	prune.Flags().BoolVar(&all, "all", false, "remove every entry and every image that dsh-test made")
	cmd := &cobra.Command{
		Use: "cache", Short: "List or prune what dsh-test has stored", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		subcommand("list", "List the prepared hosts, layers, controls, downloads and images", a.listCache), prune,
		subcommand("sweep", "Remove only the containers of ours whose controller is dead", a.sweep),
	)
	return cmd
}

func (a *app) listCache(ctx context.Context) error {
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUNNER\tSIZE\tLAST USED OR BUILT\tWHAT")
	err := a.forEachRunner(ctx, func(c *controller.Controller) error {
		stored := c.Cached()
		if c.Runner == controller.Docker {
			images, err := c.Images()
			if stored = append(stored, images...); err != nil {
				_, _ = fmt.Fprintln(a.Stderr, "dsh-test: images are not listed:", render.Line(err.Error()))
			}
		}
		for _, item := range stored {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.Runner, size(item.Bytes), item.Used.Format(time.DateTime), render.Line(item.Label))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return printed(table.Flush())
}

func size(bytes int64) string {
	switch {
	case bytes == 0:
		return "-"
	case bytes < 1<<20:
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%d MiB", bytes>>20)
}

func (a *app) prune(ctx context.Context, all bool) error {
	var freed int64
	return a.forEachRunner(ctx, func(c *controller.Controller) error {
		bytes, err := c.PruneCache(all)
		if freed += bytes; err != nil || c.Runner != controller.Docker {
			return err
		}
		a.printf("Freed %d MiB of cache.\n", freed>>20)
		containers, images, err := c.PruneEngine(true, all)
		if err == nil {
			a.printf("Images removed: %d. Abandoned containers removed: %d.\n", images, containers)
		}
		return err
	})
}

func (a *app) sweep(ctx context.Context) error {
	return a.forEachRunner(ctx, func(c *controller.Controller) error {
		if c.Runner != controller.Docker {
			return nil
		}
		containers, _, err := c.PruneEngine(false, false)
		if err == nil {
			a.printf("Abandoned containers removed: %d.\n", containers)
		}
		return err
	})
}
