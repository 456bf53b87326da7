//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// writeBatch makes a list of sound plugins, with one that fails and one that hangs among each ten.
func writeBatch(t *testing.T, count int) (dir string) {
	dir = t.TempDir()
	var list strings.Builder
	for i := range count {
		name := fmt.Sprintf("dsh-%02d", i)
		content := plugin(name, "")
		switch i % 10 {
		case 1:
			content = plugin(name, "throw new Error('broken')")
		case 2:
			content = plugin(name, "for (;;);").with("dsh-testkit.yaml", "schemaVersion: 1\ntimeouts: {overallMs: 15000}\n")
		}
		content.writeTo(t, filepath.Join(dir, name))
		fmt.Fprintf(&list, "./%s\r\n", name)
	}
	return files{"plugins.txt": "\ufeff# Our plugins\r\n\r\n" + list.String()}.writeTo(t, dir)
}

func outcomes(r *run) (all []string) {
	for _, leg := range r.Legs {
		all = append(all, fmt.Sprint(leg.Axes, leg.Verdict, leg.Report))
	}
	return all
}

func compareShards(t *testing.T, count int, flags ...string) (whole *run) {
	dir := writeBatch(t, count)
	batch := append([]string{"batch", "plugins.txt"}, flags...)
	whole = call{dir: dir, args: batch}.expect(t, 1)
	var shards []string
	for i := 1; i <= 3; i++ {
		shards = append(shards, call{dir: dir, args: append(batch, "--shard", fmt.Sprint(i, "/3"))}.start(t).wait().out)
	}
	merged := call{args: append([]string{"merge"}, shards...)}.expect(t, 1)
	if !slices.Equal(outcomes(merged), outcomes(whole)) || !reflect.DeepEqual(merged.Summary.Verdicts, whole.Summary.Verdicts) {
		t.Errorf("one shard:\n%s\nthree:\n%s", whole.terminal, merged.terminal)
	}
	call{args: []string{"merge", shards[0], shards[2]}}.expect(t, 2).says("shard 2 of 3 is missing")
	return whole
}

func TestBatch_OneShardEqualsThree(t *testing.T) {
	t.Parallel()
	whole := compareShards(t, 4)
	if want := map[report.Verdict]int{report.Passed: 2, report.Failed: 2}; !reflect.DeepEqual(whole.Summary.Verdicts, want) {
		t.Errorf("one plugin's fault reached another:\n%s", whole.terminal)
	}
}

func TestBatch_ResumesOnlyWhatIsUnchanged(t *testing.T) {
	t.Parallel()
	dir := files{"plugins.txt": "./a\n./b\n./c\n./absent\n"}.inTemp(t)
	for _, name := range []string{"a", "b", "c"} {
		plugin("dsh-"+name, "").writeTo(t, filepath.Join(dir, name))
	}
	batch := call{dir: dir, args: []string{"batch", "plugins.txt", "--jobs", "1", "--resume"}, out: filepath.Join(dir, "out"), until: "./b " + hostVersion + ": passed"}
	interrupted := batch.start(t)
	check(t, interrupted.command.Process.Signal(syscall.SIGINT))
	interrupted.expect(3)

	plugin("dsh-b", "throw new Error('changed since')").writeTo(t, filepath.Join(dir, "b"))
	batch.until = ""
	resumed := batch.expect(t, 2).says("changed since", "plugins.txt:4")
	if kept := strings.Count(resumed.terminal, "kept from the earlier run"); kept != 1 {
		t.Errorf("%d legs were kept, want only the first:\n%s", kept, resumed.terminal)
	}
	if want := map[report.Verdict]int{report.Passed: 2, report.Failed: 1, report.Invalid: 1}; !reflect.DeepEqual(resumed.Summary.Verdicts, want) {
		t.Errorf("verdicts: %v", resumed.Summary.Verdicts)
	}
}

func TestMatrix_AFindingNamesItsHosts(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-picky", "throw new Error('on every host')").inTemp(t)
	r := call{dir: dir, args: []string{"--dsh", hostVersion, "--dsh", "0.1.0-rc.6"}}.start(t).wait().says(hostVersion, "0.1.0-rc.6")
	at := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == report.BootFailed })
	if len(r.Legs) != 2 || at < 0 || r.Findings[at].Legs[0].DSH != hostVersion || r.exit == 0 {
		t.Errorf("legs %+v:\n%s", r.Legs, r.terminal)
	}
}

func TestSuiteFull_FiveAttemptsAgree(t *testing.T) {
	t.Parallel()
	r := call{args: []string{"../../../examples/hello-plugin", "--suite", "full"}}.expect(t, 0)
	if repeats := r.Repeatability; repeats == nil || repeats.CompletedRuns != 5 || !repeats.Consistent || repeats.Attempts[4].Report != "attempts/05/report.json" {
		t.Errorf("repeatability: %+v", repeats)
	}
}

func TestSandbox_AConfiningPluginGetsBothLegsOnlyWithConsent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("../../../examples/temp-cache-broken")))
	scenario, err := os.ReadFile(filepath.Join(dir, "dsh-testkit.yaml"))
	check(t, err)
	files{"dsh-testkit.yaml": strings.Replace(string(scenario), "sandbox: [landlock, bwrap]", "", 1)}.writeTo(t, dir)

	call{dir: dir}.expect(t, 0).has(report.SandboxUntested, "/tmp/temp-cache-", "--allow-user-namespaces")
	r := call{dir: dir, args: []string{"--allow-user-namespaces"}}.expect(t, 1).says("fails under bwrap")
	if len(r.Legs) != 2 || r.Legs[0].Sandbox != "landlock" || r.Legs[0].Verdict != report.Passed || r.Legs[1].Sandbox != "bwrap" {
		t.Errorf("legs: %+v", r.Legs)
	}
}

const keepsData = `
fs.mkdirSync(ctx.dshHomePath('notes'), { recursive: true })
fs.writeFileSync(ctx.dshHomePath('notes', 'index.json'), '{}')
fs.writeFileSync(ctx.dshHomePath('storages', 'notes-' + crypto.randomUUID() + '.json'), '{}')
fs.mkdtempSync(ctx.dshHomePath('drafts-'))
ctx.provide('notes', {})`

func TestInit_RecordsDataSoThatTheNextRunIsClean(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	dir := plugin("dsh-notes", "fs.mkdirSync(ctx.dshHomePath('storages'), { recursive: true })"+keepsData, `"scripts": {"build": "true"}`).writeTo(t, filepath.Join(root, "packages", "notes"))
	commitAll(t, root)
	initialize := call{dir: root, args: []string{"init", "packages/notes", "--dsh", hostVersion}, bare: true}
	initialize.expect(t, 0).says("created   .github/workflows/dsh-testkit-packages-notes.yml")
	shell(t, root, "actionlint")
	if r := (call{dir: dir}).expect(t, 0); len(r.Findings) > 0 || len(r.Residue) != 3 {
		t.Errorf("the run after init is not clean:\n%s", r.terminal)
	}
	if again := initialize.expect(t, 0); strings.Count(again.terminal, "unchanged ") != 4 {
		t.Errorf("a second init changed something:\n%s", again.terminal)
	}
	if status := shell(t, root, "git", "status", "--porcelain"); strings.Count(status, "\n") != 2 {
		t.Errorf("init and a run left more than its files:\n%s", status)
	}
}

func TestInit_NeverAcceptsAFault(t *testing.T) {
	t.Parallel()
	dir := plugin("dsh-messy", "fs.writeFileSync('/tmp/left', ''); fs.writeFileSync(ctx.dshHomePath('cordis.patch.yml'), '[]')").inTemp(t)
	call{dir: dir, args: []string{"init", "--dsh", hostVersion}, bare: true}.expect(t, 1).says("files.residue", "created")
	if r := (call{dir: dir}).expect(t, 1); len(r.Scenario.Allowed) > 0 {
		t.Errorf("init allowed %s", r.Scenario.Allowed)
	}
}
