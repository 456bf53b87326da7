package cli

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/render"
	"github.com/org/dsh-testkit/internal/caller/rundir"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// The formats of `render`, and the file of the run directory that each is.
var formats = map[string]string{"terminal": "", "junit": "junit.xml", "markdown": "report.md", "html": "report.html", "json": report.FileName}

// runDirOf accepts a run directory or the report in it.
func runDirOf(path string) (dir, file string) {
	if info, err := os.Stat(path); err != nil && filepath.Ext(path) != ".json" || err == nil && info.IsDir() {
		return path, filepath.Join(path, report.FileName)
	}
	return filepath.Dir(path), path
}

func (a *app) renderCommand() *cobra.Command {
	format, names := "", slices.Sorted(maps.Keys(formats))
	cmd := &cobra.Command{
		Use:   "render RUN",
		Short: "Print a stored report in another format",
		Long:  "Prints the report of RUN, a run directory or its report.json. The exit code is 0 whatever the verdict.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := oneOf("--format", format, names...); err != nil {
				return err
			}
			dir, file := runDirOf(args[0])
			stored, err := report.Load(file)
			if err != nil {
				return err
			}
			if formats[format] == "" {
				return printed(render.Terminal(a.Stdout, stored, dir, a.style(a.Stdout)))
			}
			return printed(rundir.Project(a.Stdout, formats[format], stored, dir))
		},
	}
	cmd.Flags().StringVar(&format, "format", "terminal", "`FORMAT` is terminal, markdown, junit, html or json")
	complete(cmd, "format", names...)
	return cmd
}

func (a *app) mergeCommand() *cobra.Command {
	output, asJSON := "", false
	cmd := &cobra.Command{
		Use:   "merge SHARD...",
		Short: "Join the run directories of all shards into one result",
		Long:  "Joins the run directories that --shard made, and ends with the verdict of the whole. A missing or repeated shard is exit 2.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			for i := range args {
				args[i], _ = runDirOf(args[i])
			}
			shards, err := rundir.OpenShards(args)
			if err != nil {
				return err
			}
			id := rundir.NewRunID(time.Now())
			dir := cmp.Or(output, rundir.Default(id))
			if err := rundir.Check(dir); err != nil {
				return err
			}
			if err := rundir.Create(dir); err != nil {
				return machineFault(err)
			}
			merged, err := shards.Merge(dir, id)
			if err != nil {
				return machineFault(err)
			}
			return a.show(merged, dir, asJSON)
		},
	}
	cmd.Flags().StringVar(&output, "output", "", "the run directory; `DIR` must be absent or empty (default: .dsh-testkit/runs/<id>)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print only report.json on standard output")
	return cmd
}
