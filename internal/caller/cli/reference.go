package cli

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func (a *app) explainCommand() *cobra.Command {
	codes := asStrings(report.Codes())
	return &cobra.Command{
		Use:       "explain [CODE]",
		Short:     "Say what a finding's code means and how to fix it; without one, list all",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: codes,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
				for _, code := range report.Codes() {
					_, _ = fmt.Fprintf(table, "%s\t%s\n", code, code.Entry().Meaning)
				}
				return printed(table.Flush())
			}
			if err := oneOf("the code", args[0], codes...); err != nil {
				return err
			}
			entry := report.Code(args[0]).Entry()
			_, err := fmt.Fprintf(a.Stdout, "%s\n\n%s\n\nFix: %s\n\n%s\n", entry.Code, entry.Meaning, entry.Fix, consequence(entry))
			return printed(err)
		},
	}
}

// consequence says what a code does to the verdict.
func consequence(entry report.Entry) string {
	switch {
	case entry.Verdict != "":
		return fmt.Sprintf("It makes the verdict %s (exit %d), and cannot be allowed.", entry.Verdict, entry.Verdict.ExitCode())
	case entry.Allowable:
		return "The lifecycle goes on past it. As an error it fails the run (exit 1), unless `allow.findings` accepts it."
	case entry.Kind == "":
		return "Nobody is blamed. As an error it makes the verdict unsupported (exit 4)."
	case entry.Kind.BlamesPlugin():
		return "It fails the run (exit 1), and cannot be allowed, since the lifecycle stops at it."
	}
	return "The plugin is not blamed: it is an infrastructure error (exit 3)."
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema [scenario|report]",
		Short:     "Print the JSON Schema of dsh-testkit.yaml or of report.json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: []string{"scenario", "report"},
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "scenario")[0]
			if err := oneOf("the schema", name, cmd.ValidArgs...); err != nil {
				return err
			}
			return printed(writeSchema(a.Stdout, name))
		},
	}
}

func writeSchema(w io.Writer, name string) error {
	schema := scenario.Schema
	if name == "report" {
		schema = report.Schema
	}
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  ")), schema())
}
