//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/dsh-testkit/internal/shared/report"
)

const hostVersion = "0.1.0-rc.8"

var (
	binary       string
	reportSchema = sync.OnceValue(func() *jsonschema.Schema {
		return jsonschema.NewCompiler().MustCompile("../../../schema/report.schema.json")
	})
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "dsh-test-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "dsh-test")
	for _, argv := range [][]string{
		{"env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", binary, "../../../cmd/dsh-test"},
		{binary, "prepare", "../../../examples/hello-plugin"},
	} {
		if output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			log.Fatalf("%s: %v (`make test` sets up what these tests need)\n%s", argv, err, output)
		}
	}
	m.Run()
}

// files maps a path to its content.
type files map[string]string

func (f files) writeTo(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

// plugin returns a sound plugin whose apply has the body. fields go into its manifest.
func plugin(name, body string, fields ...string) files {
	return files{
		"package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0", "type": "module", "main": "index.js", %s}`,
			name, strings.Join(append(fields, `"dsh": {"bundle": {"patch": "patch.yml"}}`), ", ")),
		"patch.yml": fmt.Sprintf("- insert: [{id: sample, name: '%s'}]\n", name),
		"index.js":  "import fs from 'node:fs'\nimport os from 'node:os'\nexport async function apply(ctx) {\n" + body + "\n}\n",
	}
}

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

func (f files) inTemp(t *testing.T) string { return f.writeTo(t, t.TempDir()) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = dir
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

func commitAll(t *testing.T, dir string) (commit string) {
	shell(t, dir, "git", "init", "--quiet")
	shell(t, dir, "git", "add", "--all")
	shell(t, dir, "git", "-c", "user.name=Test", "-c", "user.email=test@example.test", "commit", "--quiet", "--message", "Test")
	return shell(t, dir, "git", "rev-parse", "HEAD")
}

// output is what a process prints, which a test can wait on.
type output struct {
	mu      sync.Mutex
	text    bytes.Buffer
	watched string
	seen    chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Write(p)
	if o.watched != "" && strings.Contains(o.text.String(), o.watched) {
		o.watched = ""
		close(o.seen)
	}
	return len(p), nil
}

// run is one call of the binary.
type run struct {
	t        *testing.T
	command  *exec.Cmd
	printed  *output
	ended    chan struct{}
	out      string
	terminal string
	exit     int
	*report.Report
}

// call describes a run. Without args it tests dir on the usual host.
type call struct {
	dir  string
	args []string
	env  []string
	// bare leaves out the host and the run directory, for commands that take neither.
	bare bool
	// out is the run directory; by default a new one.
	out string
	// until makes start wait for this text.
	until string
	// wrapper goes before the binary.
	wrapper []string
}

func (c call) start(t *testing.T) *run {
	t.Helper()
	r := &run{t: t, out: c.out, printed: &output{watched: c.until, seen: make(chan struct{})}, ended: make(chan struct{})}
	argv := slices.Concat(c.wrapper, []string{binary}, c.args)
	if !c.bare {
		if r.out == "" {
			r.out = filepath.Join(t.TempDir(), "out")
		}
		if argv = append(argv, "--output", r.out); !slices.Contains(argv, "--dsh") && !slices.Contains(argv, "merge") {
			argv = append(argv, "--dsh", hostVersion)
		}
	}
	r.command = exec.Command(argv[0], argv[1:]...)
	r.command.Dir, r.command.Env, r.command.Stdout, r.command.Stderr = c.dir, append(os.Environ(), c.env...), r.printed, r.printed
	check(t, r.command.Start())
	go func() {
		_ = r.command.Wait() // the exit code is looked at later
		close(r.ended)
	}()
	t.Cleanup(func() { _ = r.command.Process.Kill() })
	if c.until != "" {
		select {
		case <-r.printed.seen:
		case <-r.ended:
			t.Fatalf("the run ended before it printed %q:\n%s", c.until, &r.printed.text)
		}
	}
	return r
}

// expect runs to the end, and checks the exit code and all that must hold of every run.
func (c call) expect(t *testing.T, exit int) *run {
	t.Helper()
	return c.start(t).expect(exit)
}

func (r *run) expect(exit int) *run {
	r.t.Helper()
	if r.wait(); r.exit != exit {
		r.t.Fatalf("exit %d, want %d:\n%s", r.exit, exit, r.terminal)
	}
	return r
}

func (r *run) wait() *run {
	r.t.Helper()
	<-r.ended
	r.terminal, r.exit = r.printed.text.String(), r.command.ProcessState.ExitCode()
	if left := r.containers(); len(left) > 0 {
		r.t.Errorf("containers are left: %s", left)
	}
	if text, err := os.ReadFile(filepath.Join(r.out, report.FileName)); r.out != "" && err == nil {
		r.checkReport(text)
	}
	return r
}

// containers lists those that this run's controller made.
func (r *run) containers() []string {
	var ids []string
	for line := range strings.Lines(shell(r.t, "", "docker", "ps", "--all", "--filter", "label=dsh-testkit.owner", "--format", `{{.ID}} {{.Label "dsh-testkit.owner"}}`)) {
		if strings.HasSuffix(strings.TrimSpace(line), fmt.Sprint("/", r.command.Process.Pid)) {
			ids = append(ids, strings.Fields(line)[0])
		}
	}
	return ids
}

func (r *run) checkReport(text []byte) {
	r.t.Helper()
	check(r.t, json.Unmarshal(text, &r.Report))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	check(r.t, err)
	check(r.t, reportSchema().Validate(document))
	if r.Verdict.ExitCode() != r.exit && r.exit != 2 {
		r.t.Errorf("the verdict is %s and the exit code %d", r.Verdict, r.exit)
	}
	if !slices.EqualFunc(r.Stages, report.StageOrder, func(s report.Stage, id report.StageID) bool { return s.ID == id }) {
		r.t.Errorf("the stages are not the thirteen in order: %v", r.Stages)
	}
	if !slices.IsSorted(r.Artifacts) {
		r.t.Errorf("the artifacts are not sorted: %s", r.Artifacts)
	}
	for _, name := range append(r.Artifacts, "junit.xml", "report.md", "report.html") {
		if info, err := os.Lstat(filepath.Join(r.out, name)); err != nil || !info.Mode().IsRegular() {
			r.t.Errorf("%s is not a regular file: %v", name, err)
		}
	}
	if digest := report.Digest([]byte(r.read("evidence/scenario.json"))); digest != r.Scenario.Digest {
		r.t.Errorf("scenario.digest is %s, and the file's is %s", r.Scenario.Digest, digest)
	}
	for _, finding := range r.Findings {
		if finding.Fix == "" || finding.Code.Entry().Code == "" {
			r.t.Errorf("a finding has no fix or an unknown code: %+v", finding)
		}
	}
}

func (r *run) read(name string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.out, name))
	check(r.t, err)
	return string(text)
}

// everything returns the terminal and every file of the run directory.
func (r *run) everything() string {
	all := r.terminal
	check(r.t, fs.WalkDir(os.DirFS(r.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all += r.read(name)
		}
		return err
	}))
	return all
}

func (r *run) codes() []report.Code {
	var codes []report.Code
	for _, finding := range r.Findings {
		codes = append(codes, finding.Code)
	}
	return codes
}

// has checks that the first finding has the code, and that the terminal shows each phrase.
func (r *run) has(code report.Code, phrases ...string) *run {
	r.t.Helper()
	if r.Report == nil || len(r.Findings) == 0 || r.Findings[0].Code != code {
		r.t.Fatalf("the first finding is not %s:\n%s", code, r.terminal)
	}
	return r.says(phrases...)
}

func (r *run) says(phrases ...string) *run {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(r.terminal), strings.ToLower(phrase)) {
			r.t.Errorf("%q is not in the output:\n%s", phrase, r.terminal)
		}
	}
	return r
}

func (r *run) stage(id report.StageID) report.Stage {
	return r.Stages[slices.Index(report.StageOrder, id)]
}
