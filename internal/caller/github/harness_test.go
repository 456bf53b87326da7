package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/dsh-testkit/internal/caller/github/githubtest"
	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	mergeSHA = "1111111111111111111111111111111111111111"
	headSHA  = "2222222222222222222222222222222222222222"
)

// runner plays the workflow job and the rest of the CLI.
type runner struct {
	t     *testing.T
	env   map[string]string
	api   *githubtest.Server
	log   strings.Builder
	waits []time.Duration
	// cli is the run itself; calls has the arguments of every use of the CLI.
	cli   func(output string, stdout, stderr io.Writer) int
	calls [][]string
	// deadlines has the deadline of each of them.
	deadlines []time.Time
}

func newRunner(t *testing.T, inputs map[string]string) *runner {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	r := &runner{t: t, api: githubtest.NewServer(t)}
	r.env = map[string]string{
		"RUNNER_TEMP": filepath.Join(dir, "temp"), "GITHUB_WORKSPACE": dir,
		"GITHUB_OUTPUT": filepath.Join(dir, "outputs"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"),
		"GITHUB_API_URL": r.api.URL, "GITHUB_SERVER_URL": r.api.URL, "GITHUB_REPOSITORY": githubtest.Repository,
		"GITHUB_WORKFLOW": "CI", "GITHUB_JOB": "test", "GITHUB_RUN_ID": "7", "GITHUB_SHA": mergeSHA, "INPUT_TOKEN": githubtest.Token,
	}
	for name, value := range inputs {
		r.env["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = value
	}
	r.reports(reportWith())
	return r
}

func reportWith(findings ...report.Finding) *report.Report {
	stage := report.Stage{ID: report.Boot, Status: report.StatusPassed}
	for _, f := range findings {
		stage.Add(f)
	}
	stages := []report.Stage{stage}
	return &report.Report{SchemaVersion: report.SchemaVersion, Verdict: report.VerdictOf(stages), Stages: stages, Findings: findings}
}

func locatedErrors(n int) (findings []report.Finding) {
	for i := range n {
		findings = append(findings, report.BootFailed.Errorf("fault %d", i).At(report.Position{File: "src/index.js", Line: i + 1}))
	}
	return findings
}

func encode(t *testing.T, result *report.Report) string {
	t.Helper()
	data, err := result.Encode()
	must(t, err)
	return string(data)
}

func (r *runner) reports(result *report.Report) {
	r.cli = func(output string, _, _ io.Writer) int {
		writeFile(r.t, filepath.Join(output, report.FileName), encode(r.t, result))
		return result.Verdict.ExitCode()
	}
}

func (r *runner) event(payload string) {
	r.env["GITHUB_EVENT_PATH"] = "event.json"
	writeFile(r.t, "event.json", payload)
}

func (r *runner) pullRequestFrom(repository string) {
	r.event(fmt.Sprintf(`{"pull_request": {"head": {"sha": %q, "repo": {"full_name": %q}}, "base": {"repo": {"full_name": %q}}}}`,
		headSHA, repository, githubtest.Repository))
}

func (r *runner) runCLI(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	deadline, _ := ctx.Deadline()
	r.calls, r.deadlines = append(r.calls, args), append(r.deadlines, deadline)
	if args[0] == "prepare" {
		_, _ = fmt.Fprintln(stdout, "host-key")
		return 0
	}
	i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--output=") })
	return r.cli(strings.TrimPrefix(args[i], "--output="), stdout, stderr)
}

// step runs one subcommand and returns its exit code.
func (r *runner) step(name string) int {
	r.t.Helper()
	j := newJob(Deps{Getenv: func(name string) string { return r.env[name] }, Stdout: &r.log, Stderr: &r.log, Run: r.runCLI})
	j.wait = func(_ context.Context, pause time.Duration) error {
		r.waits = append(r.waits, pause)
		return nil
	}
	command := j.command()
	command.SetArgs([]string{name})
	command.SilenceErrors, command.SilenceUsage = true, true
	var exit exitError
	if err := command.ExecuteContext(r.t.Context()); err != nil && !errors.As(err, &exit) {
		r.t.Fatalf("%s: %v", name, err)
	}
	r.env[stateVariable] = r.outputs()["state"]
	return exit.ExitCode()
}

// action takes the steps on action.yml's conditions, and wants the last to end with code.
func (r *runner) action(code int) {
	r.t.Helper()
	r.step("plan")
	plan := r.outputs()
	for _, next := range []struct {
		name string
		due  bool
	}{{"run", plan["test"] == "true"}, {"report", plan["relay"] != "true"}, {"publish", plan["check"] == "true" || plan["relay"] == "true"}} {
		if next.due && r.step(next.name) != 0 {
			r.t.Fatalf("the %s step failed:\n%s", next.name, &r.log)
		}
	}
	if got := r.step("finish"); got != code {
		r.t.Fatalf("exit code %d, want %d:\n%s", got, code, &r.log)
	}
}

func (r *runner) file(variable string) string {
	data, _ := os.ReadFile(r.env[variable]) // Absent when no step wrote to it.
	return string(data)
}

func (r *runner) outputs() map[string]string {
	outputs := map[string]string{}
	for _, entry := range regexp.MustCompile(`(?m)^(.+)<<.+\n(.*)\n.+$`).FindAllStringSubmatch(r.file("GITHUB_OUTPUT"), -1) {
		outputs[entry[1]] = entry[2]
	}
	return outputs
}

// commands lists the log's workflow commands of one name.
func (r *runner) commands(name string) []string {
	return regexp.MustCompile(`(?m)^::`+name+`\b.*$`).FindAllString(r.log.String(), -1)
}

// wantCommand wants exactly one command of that name, holding all the phrases.
func (r *runner) wantCommand(name string, phrases ...string) {
	r.t.Helper()
	found := r.commands(name)
	if len(found) != 1 {
		r.t.Fatalf("want one ::%s:\n%s", name, &r.log)
	}
	wantPhrases(r.t, found[0], phrases...)
}

func (r *runner) onlyCheck() githubtest.Check {
	r.t.Helper()
	checks := r.api.Checks()
	if len(checks) != 1 {
		r.t.Fatalf("%d Checks, want one:\n%s", len(checks), &r.log)
	}
	return checks[0]
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// wantEqual compares values as they print.
func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
