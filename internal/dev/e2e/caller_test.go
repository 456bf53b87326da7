//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestReadme_SampleIsRealOutput(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../../README.md")
	check(t, err)
	sample := regexp.MustCompile("(?s)```text\n\\$ dsh-test (.*?)\n(.*?)```").FindStringSubmatch(string(readme))
	archive, err := txtar.ParseFile("testdata/cases/missing-file.txtar")
	check(t, err)
	dir := t.TempDir()
	check(t, txtar.Write(archive, dir))
	command := exec.Command(binary, strings.Fields(sample[1])...)
	command.Dir = filepath.Join(dir, "plugin")
	printed, _ := command.Output() // the sample is of a failure
	timesAndIDs := regexp.MustCompile(` +(\d+m)?[\d.]+m?s\b|\d{14}-[0-9a-f]{8}`)
	if timesAndIDs.ReplaceAllString(string(printed), "") != timesAndIDs.ReplaceAllString(sample[2], "") {
		t.Errorf("README.md shows:\n%s\nThe real output is:\n%s", sample[2], printed)
	}
}

func TestNode_EachLegRunsOnItsOwn(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-modern", "RegExp.escape('new in Node 24')").inTemp(t)
	r := call{dir: dir, args: []string{"--node", "22", "--node", "24", "--node", "26"}}.expect(t, 1).has(report.BootFailed, "on:  "+hostVersion+" Node 22\n")
	for _, leg := range r.Legs {
		own, err := report.Load(filepath.Join(r.out, leg.Report))
		check(t, err)
		if own.Environment.NodeMajor() != leg.Node || (leg.Verdict == report.Passed) != (leg.Node > 22) {
			t.Errorf("the leg of Node %d ran on %s, and %s", leg.Node, own.Environment.Node, leg.Verdict)
		}
	}
}

func TestNode_FollowsEngines(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-settled", "if (!process.version.startsWith('v24.')) throw new Error('wrong Node')", `"engines": {"node": "^22.19 || ^24"}`).inTemp(t)
	call{dir: dir}.expect(t, 0).says("Node 24")
}

func TestTimeout_KeepsTheReportAndBlamesNobody(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-stuck", "await new Promise(() => setInterval(() => {}, 1000))").with("dsh-testkit.yaml", "schemaVersion: 1\ntimeouts: {bootMs: 300000}\n").inTemp(t)
	call{dir: dir, args: []string{"--timeout", "15s"}}.expect(t, 3).has(report.TimeLimitReached)
}

func TestClosedPipes_LoseNeitherTheReportNorTheVerdict(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	check(t, err)
	check(t, reader.Close())
	defer writer.Close()
	out := filepath.Join(t.TempDir(), "out")
	dir := plugin("dsh-broken", "throw new Error('broken')").inTemp(t)
	for _, step := range []struct {
		exit int
		args []string
	}{{1, []string{dir, "--dsh", hostVersion, "--output", out}}, {0, []string{"render", out}}, {0, []string{"schema"}}, {0, []string{"explain"}}, {0, []string{"--version"}}} {
		command := exec.Command(binary, step.args...)
		command.Stdout, command.Stderr = writer, writer
		if err := command.Run(); command.ProcessState.ExitCode() != step.exit {
			t.Errorf("%s ended with %v, want exit %d", step.args, err, step.exit)
		}
	}
}

// Nobody can make a directory in /proc, not even root.
func TestUnwritableDirectories_AreNamed(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-sound", "").inTemp(t)
	call{dir: dir, out: "/proc/out"}.expect(t, 2).says("/proc/out cannot be written", "--output")
	call{dir: "/proc", args: []string{dir}, bare: true}.expect(t, 2).says("cannot be written", "--output")
	call{dir: dir, env: []string{"DSH_TESTKIT_CACHE=/proc/cache"}}.expect(t, 3).has(report.DiskUnwritable, "DSH_TESTKIT_CACHE")
}
