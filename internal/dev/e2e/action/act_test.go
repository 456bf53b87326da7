//go:build e2e

package action

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/github/githubtest"
	"github.com/org/dsh-testkit/internal/shared/report"
)

const (
	host    = "0.1.0-rc.8"
	headSHA = "2222222222222222222222222222222222222222"
)

var nestedAction = regexp.MustCompile(`uses: actions/([\w-]+)\S*@(\w+)`)

// job is one workflow job under act. newJob gives a trusted pull request on a released action with a warm cache.
type job struct {
	t   *testing.T
	dir string
	api *githubtest.Server
	release
	eventName, event string
	// cache is the Actions cache; machineCache is DSH_TESTKIT_CACHE, as a runner that keeps its disk sets it.
	cache, machineCache string
}

// inputs are those of one use of the action.
type inputs map[string]string

func newJob(t *testing.T) *job {
	t.Helper()
	built, err := buildRelease()
	must(t, err)
	j := &job{t: t, dir: t.TempDir(), api: githubtest.NewServer(t), release: built, cache: filepath.Join(scratch, "cache")}
	j.pullRequestFrom(githubtest.Repository)
	must(t, copyInto(j.path("workspace"), "testdata/workspace", "."))
	must(t, copyInto(j.path("workspace"), filepath.Join(root, "examples"), "hello-plugin"))
	return j
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) write(name, content string) {
	must(j.t, os.WriteFile(j.path(name), []byte(content), 0o644))
}

func (j *job) pullRequestFrom(repository string) {
	j.eventName = "pull_request"
	j.event = fmt.Sprintf(`{"number": 1, "pull_request": {"head": {"sha": %q, "repo": {"full_name": %q}}, "base": {"repo": {"full_name": %q}}}}`,
		headSHA, repository, githubtest.Repository)
}

// workflow keeps each use's outputs in a file, and notes whether the action changed the job's tools.
func (j *job) workflow(uses []inputs) string {
	const tools = `{ echo "$PATH"; env | grep -E '^(GO|NODE)' | sort; }`
	text := "name: CI\non: " + j.eventName + "\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n" +
		"      - run: |\n          cp -R \"$TEST_DIR/workspace/.\" .\n          " + tools + " >\"$TEST_DIR/tools-before\"\n"
	for i, with := range uses {
		encoded, err := json.Marshal(with, json.Deterministic(true))
		must(j.t, err)
		text += fmt.Sprintf(`      - id: use%[1]d
        if: always()
        uses: %[2]s@v1
        with: %[3]s
      - if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.use%[1]d.outputs) }}
        run: |
          echo "$OUTPUTS" >"$TEST_DIR/outputs%[1]d"
          %[4]s >"$TEST_DIR/tools-after"
`, i, publisher, encoded, tools)
	}
	return text
}

func (j *job) actArguments() []string {
	server := serveRelease(j.t, j.archive)
	goCaches, err := shell(".", "go env GOCACHE GOMODCACHE")
	must(j.t, err)
	goCache, moduleCache, _ := strings.Cut(goCaches, "\n")
	args := []string{
		j.eventName, "--json", "--workflows", j.path("workflow.yml"), "--eventpath", j.path("event.json"),
		"--platform", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--action-cache-path", j.path("act"),
		"--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1",
		"--github-instance", strings.TrimPrefix(server, "http://"), "--secret", "GITHUB_TOKEN=" + githubtest.Token,
		"--local-repository", publisher + "@v1=" + j.tree,
	}
	for name, value := range map[string]string{
		"GITHUB_SERVER_URL": server, "GITHUB_API_URL": j.api.URL, "GITHUB_GRAPHQL_URL": j.api.URL, "GITHUB_REPOSITORY": githubtest.Repository,
		"TEST_DIR": j.dir, "TEST_CACHE": j.cache, "TEST_ARTIFACTS": j.path("artifacts"),
		"GOCACHE": goCache, "GOMODCACHE": moduleCache, "DSH_TESTKIT_CACHE": j.machineCache,
	} {
		args = append(args, "--env", name+"="+value)
	}
	action, err := os.ReadFile(filepath.Join(j.tree, "action.yml"))
	must(j.t, err)
	for _, nested := range nestedAction.FindAllStringSubmatch(string(action), -1) {
		standIn, err := filepath.Abs(filepath.Join("testdata/actions", nested[1]))
		must(j.t, err)
		args = append(args, "--local-repository", fmt.Sprintf("actions/%s@%s=%s", nested[1], nested[2], standIn))
	}
	return args
}

// logEntry is a line of act's JSON log. Command is set where act obeyed a workflow command, and Raw is that line.
type logEntry struct {
	Msg, Command, Raw, Content string
	Properties                 map[string]string `json:"kvPairs"`
}

type result struct {
	*job
	succeeded bool
	entries   []logEntry
	log       string
	outputs   []map[string]string
}

func (j *job) run(uses ...inputs) *result {
	j.t.Helper()
	j.write("workflow.yml", j.workflow(uses))
	j.write("event.json", j.event)
	must(j.t, errors.Join(os.MkdirAll(j.cache, 0o755), os.Mkdir(j.path("artifacts"), 0o755)))
	// act reads the commit and the branch from a checkout.
	_, err := shell(j.path("workspace"), `
		export GIT_CONFIG_GLOBAL=/dev/null
		git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Plugins
		git remote add origin "$1"`, j.api.URL+"/"+githubtest.Repository)
	must(j.t, err)
	act := exec.CommandContext(j.t.Context(), "act", j.actArguments()...)
	act.Dir = j.path("workspace")
	act.Env = append(os.Environ(), "ACT_DISABLE_VERSION_CHECK=1", "XDG_CONFIG_HOME="+j.path("config"))
	out, err := act.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		j.t.Fatalf("start act, which `scripts/setup.sh tools` installs: %v", err)
	}

	r := &result{job: j, succeeded: err == nil}
	var log strings.Builder
	for line := range bytes.Lines(out) {
		var entry logEntry
		if json.Unmarshal(line, &entry, json.MatchCaseInsensitiveNames(true)) != nil {
			entry.Msg = string(line)
		}
		r.entries = append(r.entries, entry)
		log.WriteString(strings.TrimRight(entry.Msg, "\n") + "\n")
	}
	r.log = log.String()
	j.t.Log(r.log)
	for i := range uses {
		var outputs map[string]string
		must(j.t, json.Unmarshal([]byte(r.read(fmt.Sprint("outputs", i))), &outputs))
		r.outputs = append(r.outputs, outputs)
	}
	return r
}

func (j *job) read(name string) string {
	j.t.Helper()
	data, err := os.ReadFile(j.path(name))
	must(j.t, err)
	return string(data)
}

// wantEnd checks the job's end and the first use's outputs against a verdict.
func (r *result) wantEnd(verdict report.Verdict) {
	r.t.Helper()
	got := fmt.Sprint(r.outputs[0]["verdict"], ", exit ", r.outputs[0]["exit-code"], ", success ", r.succeeded)
	if want := fmt.Sprint(string(verdict), ", exit ", verdict.ExitCode(), ", success ", verdict == report.Passed); got != want {
		r.t.Fatalf("got %s; want %s", got, want)
	}
}

func (r *result) commands(name string) (found []logEntry) {
	for _, entry := range r.entries {
		if entry.Command == name {
			found = append(found, entry)
		}
	}
	return found
}

func (r *result) only(command string) logEntry {
	r.t.Helper()
	found := r.commands(command)
	if len(found) != 1 {
		r.t.Fatalf("want one %s command, got %+v", command, found)
	}
	return found[0]
}

func (r *result) onlyCheck() githubtest.Check {
	r.t.Helper()
	checks := r.api.Checks()
	if len(checks) != 1 {
		r.t.Fatalf("%d Checks, want one", len(checks))
	}
	return checks[0]
}

// uploaded loads the report from a use's artifact.
func (r *result) uploaded(use int) *report.Report {
	r.t.Helper()
	uploaded, err := report.Load(filepath.Join(r.path("artifacts"), r.outputs[use]["artifact-name"], report.FileName))
	must(r.t, err)
	return uploaded
}

// wantInOrder wants each phrase somewhere after the one before it.
func wantInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of order in:\n%.3000s", phrase, text)
		}
	}
}

func wantNone(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			t.Errorf("%q should not appear", phrase)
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
