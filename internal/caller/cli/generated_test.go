package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/org/dsh-testkit/internal/dev/golden"
	"github.com/org/dsh-testkit/internal/shared/report"
	"github.com/org/dsh-testkit/internal/shared/scenario"
)

func TestSchemas_AreCurrent(t *testing.T) {
	for _, name := range []string{"scenario", "report"} {
		var text bytes.Buffer
		if err := writeSchema(&text, name); err != nil {
			t.Fatal(err)
		}
		golden.Check(t, "../../../schema/"+name+".schema.json", text.Bytes())
	}
}

// checkGenerated compares all that follows the marker in a page of the docs.
func checkGenerated(t *testing.T, page string, write func(io.Writer)) {
	const marker = "<!-- `make generate` writes the rest of this page. -->\n"
	text, err := os.ReadFile("../../../docs/" + page)
	head, _, found := strings.Cut(string(text), marker)
	if err != nil || !found {
		t.Fatalf("%s has no marker: %v", page, err)
	}
	want := bytes.NewBufferString(head + marker)
	write(want)
	golden.Check(t, "../../../docs/"+page, want.Bytes())
}

func row(w io.Writer, cells ...string) {
	_, _ = fmt.Fprintf(w, "| %s |\n", strings.NewReplacer("|", `\|`, "\x00", " | ", "<id>", "ID", "*.", `\*.`).Replace(strings.Join(cells, "\x00")))
}

func table(w io.Writer, heading string, columns ...string) {
	_, _ = fmt.Fprintf(w, "\n%s\n\n", heading)
	row(w, columns...)
	_, _ = fmt.Fprintln(w, strings.Repeat("|---", len(columns))+"|")
}

func TestDocs_ListEveryFinding(t *testing.T) {
	checkGenerated(t, "findings.md", func(w io.Writer) {
		var groups []string
		byGroup := map[string][]report.Entry{}
		for _, code := range report.Codes() {
			group := consequence(code.Entry())
			if byGroup[group] = append(byGroup[group], code.Entry()); len(byGroup[group]) == 1 {
				groups = append(groups, group)
			}
		}
		for _, group := range groups {
			title := "Faults of the machinery"
			if entry := byGroup[group][0]; entry.Allowable {
				title = "Faults and warnings that can be allowed"
			} else if entry.Verdict != "" {
				title = "The verdict " + string(entry.Verdict)
			} else if entry.Kind == "" {
				title = "Gaps"
			} else if entry.Kind.BlamesPlugin() {
				title = "Faults that end the lifecycle"
			}
			table(w, "## "+title+"\n\n"+group, "Code", "Meaning", "Fix")
			for _, entry := range byGroup[group] {
				row(w, "`"+string(entry.Code)+"`", entry.Meaning, entry.Fix)
			}
		}
	})
}

func TestDocs_ListEveryFlag(t *testing.T) {
	checkGenerated(t, "cli.md", func(w io.Writer) {
		root := (&app{}).rootCommand()
		commands := []*cobra.Command{root}
		for i := 0; i < len(commands); i++ {
			if commands[i].Name() != "github" {
				commands = append(commands, commands[i].Commands()...)
			}
		}
		table(w, "## Commands", "Command", "What it does")
		for _, command := range commands {
			if command.Parent() != root || command.Name() != "cache" {
				row(w, "`"+strings.TrimSuffix(command.UseLine(), " [flags]")+"`", command.Short)
			}
		}
		table(w, "## Flags\n\n`batch` and `prepare` take all flags of a plain run; `init` and `doctor` take those from `--runner` to `--allow-user-namespaces`.", "Flag", "Of", "Meaning")
		for _, command := range commands {
			command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				if command != root && root.LocalFlags().Lookup(flag.Name) != nil && root.LocalFlags().Lookup(flag.Name).Usage == flag.Usage && command.Name() != "merge" {
					return
				}
				value, usage := pflag.UnquoteUsage(flag)
				if flag.Value.Type() == "string" && flag.DefValue != "" {
					usage += " (default: " + flag.DefValue + ")"
				}
				row(w, "`"+strings.TrimSpace("--"+flag.Name+" "+value)+"`", strings.Replace(command.CommandPath(), "dsh-test ", "", 1), usage)
			})
		}
	})
}

func TestDocs_ListEveryScenarioKey(t *testing.T) {
	checkGenerated(t, "scenarios.md", func(w io.Writer) {
		table(w, "## Keys", "Key", "Values", "Default", "Meaning")
		var walk func(prefix string, shape *jsonschema.Schema)
		walk = func(prefix string, shape *jsonschema.Schema) {
			for name, field := range shape.Properties.FromOldest() {
				if field.Properties != nil {
					walk(prefix+name+".", field)
					continue
				}
				fallback := ""
				if field.Default != nil {
					fallback = fmt.Sprintf("`%v`", field.Default)
				} else if strings.Contains(" "+strings.Join(shape.Required, " ")+" ", " "+name+" ") {
					fallback = "required"
				}
				row(w, "`"+prefix+name+"`", valuesOf(field), fallback, field.Description)
				if field.Items != nil && field.Items.Properties != nil {
					walk(prefix+name+"[].", field.Items)
				}
			}
		}
		walk("", scenario.Schema())
	})
}

func valuesOf(field *jsonschema.Schema) string {
	switch {
	case field.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(field.Enum), "[]"), " ", "`, `") + "`"
	case field.Items != nil && field.Items.Enum != nil:
		return "list of " + valuesOf(field.Items)
	case field.Minimum != "":
		return fmt.Sprintf("%s to %s", field.Minimum, field.Maximum)
	case field.If != nil && field.Else.Enum != nil:
		return valuesOf(field.Else) + ", or a list"
	case field.If != nil:
		return "text or list"
	}
	return map[string]string{"string": "text", "array": "list", "object": "mapping", "boolean": "`true`, `false`", "": "any"}[field.Type]
}
