package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/org/dsh-testkit/internal/caller/controller"
	"github.com/org/dsh-testkit/internal/shared/textfile"
)

const (
	maxListBytes   = 4 << 20
	maxListEntries = 10_000
)

func (a *app) batchCommand() *cobra.Command {
	flags, resume := &runFlags{}, false
	cmd := &cobra.Command{
		Use:   "batch LIST",
		Short: "Test many plugins in parallel",
		Long: `Tests every source in the file LIST, each in containers of its own. LIST has one source
a line, with paths relative to the file; blank lines and lines that start with # are skipped.
A directory's own dsh-testkit.yaml applies to it, unless --config names one for all.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := flags.batchPlan(args[0], resume)
			if err != nil {
				return err
			}
			result, dir, err := a.run(cmd.Context(), flags.machineFlags, plan)
			if err != nil {
				return err
			}
			return a.show(result, dir, flags.json)
		},
	}
	flags.add(cmd)
	cmd.Flags().BoolVar(&resume, "resume", false, "continue the batch in --output, keeping each finished leg whose inputs are unchanged")
	return cmd
}

func (f *runFlags) batchPlan(list string, resume bool) (*controller.Plan, error) {
	plan, err := f.plan()
	if err != nil {
		return nil, err
	}
	if resume && f.output == "" {
		return nil, errors.New("--resume needs --output, the directory of the batch to continue")
	}
	if _, err := f.findScenario(request{}, nil); err != nil { // a bad --config is no fault of any one entry
		return nil, err
	}
	entries, err := readList(list)
	if err != nil {
		return nil, err
	}
	plan.Batch, plan.Resume = true, resume
	plan.Command = shellescape.QuoteCommand(slices.Concat([]string{"dsh-test", "batch", list}, f.words()))
	for _, entry := range entries {
		p, err := f.plugin(request{source: entry.source, dir: filepath.Dir(list)})
		if p.Label = entry.source; err != nil {
			p.Err = controller.Invalid(fmt.Errorf("%s:%d: %w", list, entry.line, err))
			if strings.Contains(entry.source, "://") { // it may have been refused for holding credentials
				p.Label = fmt.Sprintf("%s:%d", filepath.Base(list), entry.line)
			}
		}
		plan.Plugins = append(plan.Plugins, p)
	}
	return plan, nil
}

type listEntry struct {
	source string
	line   int
}

func readList(path string) ([]listEntry, error) {
	text, err := textfile.Read(path, maxListBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the list: %w", err)
	}
	var entries []listEntry
	firstAt := map[string]int{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		line, _, _ = strings.Cut(" "+line, " #")
		if line = strings.TrimSpace(line); len(line) > 1 && line[0] == '"' && strings.HasSuffix(line, `"`) {
			line = line[1 : len(line)-1]
		}
		switch {
		case line == "":
			continue
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			return nil, fmt.Errorf("%s:%d: this line is not UTF-8; save the file as UTF-8", path, i+1)
		case firstAt[line] > 0:
			return nil, fmt.Errorf("%s:%d: this source is already on line %d", path, i+1, firstAt[line])
		case len(entries) == maxListEntries:
			return nil, fmt.Errorf("%s:%d: a list holds at most %d sources", path, i+1, maxListEntries)
		}
		firstAt[line] = i + 1
		entries = append(entries, listEntry{line, i + 1})
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s lists no source; write one a line", path)
	}
	return entries, nil
}
