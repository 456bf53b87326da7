// Package cases reads the small plugins that the tests run, each with a header that says what must come of it.
package cases

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Folder is where in its archive a case runs.
const Folder = "plugin"

// Case is one archive. docs/contributing.md explains the keys of its header.
type Case struct {
	Name    string
	Archive *txtar.Archive

	Args []string
	Git  bool

	Exit   int
	Stages []string
	Codes  []report.Code
	At     string
	Says   []string
}

// Testdata returns a folder of the end-to-end tests' data.
func Testdata(folder string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "e2e", "testdata", folder)
}

// All reads every case.
func All() ([]Case, error) {
	paths, _ := filepath.Glob(filepath.Join(Testdata("cases"), "*.txtar"))
	if len(paths) == 0 {
		return nil, errors.New("there are no cases")
	}
	var all []Case
	for _, file := range paths {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			return nil, err
		}
		c, err := Parse(strings.TrimSuffix(filepath.Base(file), ".txtar"), archive)
		if err != nil {
			return nil, fmt.Errorf("the case %s: %w", c.Name, err)
		}
		all = append(all, c)
	}
	return all, nil
}

var keys = []string{"args", "at", "code", "exit", "git", "group", "says", "stage"}

// Parse reads a header: a description, an empty line, and then keys. It refuses one that pins too little.
func Parse(name string, archive *txtar.Archive) (Case, error) {
	values := map[string][]string{}
	_, header, _ := strings.Cut(string(archive.Comment), "\n\n")
	for line := range strings.Lines(header) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key != "" {
			values[key] = append(values[key], value)
		}
	}
	words := func(key string) []string { return strings.Fields(strings.Join(values[key], " ")) }
	c := Case{
		Name: name, Archive: archive, Args: words("args"), Git: values["git"] != nil,
		Stages: words("stage"), At: strings.Join(values["at"], " "), Says: values["says"],
	}
	for key := range values {
		if !slices.Contains(keys, key) {
			return c, fmt.Errorf("the header has the unknown key %q", key)
		}
	}
	for _, word := range words("code") {
		if c.Codes = append(c.Codes, report.Code(word)); report.Code(word).Entry().Code == "" {
			return c, fmt.Errorf("there is no code %s", word)
		}
	}
	var err error
	switch c.Exit, err = strconv.Atoi(strings.Join(words("exit"), " ")); {
	case err != nil:
		return c, errors.New("the header needs one `exit`")
	case c.Exit == report.Invalid.ExitCode(): // a usage error has no report, and so no finding
		if c.Codes == nil && c.Says == nil {
			return c, errors.New("a usage error needs `says`")
		}
	case c.Exit != 0 && c.Codes == nil:
		return c, errors.New("a case that fails needs `code`")
	case c.Exit == report.Failed.ExitCode() && len(c.Stages) == 0:
		return c, errors.New("a case with exit 1 needs `stage`")
	}
	return c, nil
}

// File returns a file by its path from the folder that the case runs in, or nil.
func (c Case) File(name string) []byte {
	for _, file := range c.Archive.Files {
		if file.Name == path.Join(Folder, name) {
			return file.Data
		}
	}
	return nil
}

// Mismatches lists where a run differs from the header. The report is nil when the run made none.
func (c Case) Mismatches(exit int, r *report.Report, terminal string) (found []string) {
	add := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	if exit != c.Exit {
		add("the exit code is %d, want %d", exit, c.Exit)
	}
	for _, phrase := range c.Says {
		if !strings.Contains(strings.ToLower(terminal), strings.ToLower(phrase)) {
			add("%q is not in the output", phrase)
		}
	}
	if r == nil {
		r = &report.Report{}
	}
	for _, code := range c.Codes {
		if !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Code == code }) {
			add("no finding has the code %s", code)
		}
	}
	for _, finding := range r.Findings {
		if c.Exit == 0 && !slices.Contains(c.Codes, finding.Code) && (finding.Code != report.NothingUsed || usedSomething(r)) {
			add("a sound plugin has the needless finding %s", finding.Code)
		}
	}
	if c.Exit == report.Failed.ExitCode() && len(r.Findings) > 0 && !slices.Contains(c.Codes, r.Findings[0].Code) {
		add("the first finding, which should be the root cause, is %s", r.Findings[0].Code)
	}
	if c.At != "" && (len(r.Findings) == 0 || r.Findings[0].Position().String() != c.At) {
		add("the first finding is not at %s", c.At)
	}
	failed := slices.IndexFunc(r.Stages, func(s report.Stage) bool { return s.Status == report.StatusFailed })
	if c.Exit == report.Failed.ExitCode() && failed >= 0 && !slices.Contains(c.Stages, string(r.Stages[failed].ID)) {
		add("the first failed stage is %s, want one of %s", r.Stages[failed].ID, c.Stages)
	}
	return found
}

// usedSomething tells a wrong use.nothing from that of a sound plugin that has only a service.
func usedSomething(r *report.Report) bool {
	for kind, usage := range r.Usage {
		if kind != report.Functions && usage.Used > 0 {
			return true
		}
	}
	return false
}
