//go:build e2e && soak

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

const controllerMemoryBound = 100e6

var example = []string{"../../../examples/hello-plugin"}

func (r *run) checkMemory() *run {
	peak := r.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	if r.t.Logf("the controller peaked at %d MB", peak/1e6); peak > controllerMemoryBound {
		r.t.Error("that is over its bound")
	}
	return r
}

func TestSoak_AHundredRunsUnderLoadAgree(t *testing.T) {
	for range runtime.NumCPU() / 2 { // the attempts, more than one for each core, are the rest of the load
		load := exec.Command("sh", "-c", "while :; do :; done")
		check(t, load.Start())
		t.Cleanup(func() { _ = load.Process.Kill(); _ = load.Wait() })
	}
	digests := map[string]int{}
	for range 5 {
		for _, attempt := range (call{args: append(example, "--repeat", "20")}).expect(t, 0).Repeatability.Attempts {
			digests[attempt.SemanticDigest]++
		}
	}
	if len(digests) != 1 {
		t.Errorf("semantic digests: %v", digests)
	}
}

func TestSoak_FortyPluginsInOneShardOrThree(t *testing.T) {
	whole := compareShards(t, 40).checkMemory()
	if whole.Summary.Verdicts[report.Passed] != 32 {
		t.Errorf("verdicts: %v", whole.Summary.Verdicts)
	}
}

func TestSoak_EightRunsPrepareTheHostOnceAndDamageIsRepaired(t *testing.T) {
	root := t.TempDir()
	cold := call{args: example, env: []string{"DSH_TESTKIT_CACHE=" + root}}
	var runs []*run
	for range 8 {
		runs = append(runs, cold.start(t))
	}
	installs := 0
	for _, r := range runs {
		installs += strings.Count(r.expect(0).checkMemory().terminal, "installing the host")
	}
	if installs != 1 {
		t.Errorf("the host was installed %d times", installs)
	}

	tars, _ := filepath.Glob(filepath.Join(root, "docker/prepared/host-*.tar"))
	tar, err := os.OpenFile(tars[0], os.O_WRONLY, 0)
	check(t, err)
	_, err = tar.WriteAt([]byte("damage"), 100e6)
	check(t, errors.Join(err, tar.Close()))
	// While the engine has the host's image, the tar is not read.
	call{args: []string{"cache", "prune", "--all"}, bare: true, env: []string{"DSH_TESTKIT_CACHE=" + t.TempDir()}}.expect(t, 0)
	cold.expect(t, 0).says("installing the host")

	check(t, os.Truncate(tars[0], 1e6))
	cold.expect(t, 0).says("installing the host")
}

func interruptIn(t *testing.T, stage report.StageID, signal syscall.Signal, dir string, args ...string) {
	r := call{dir: dir, args: args, until: "· " + string(stage) + "\n"}.start(t)
	check(t, r.command.Process.Signal(signal))
	if r.wait(); r.exit == 0 && r.stage(report.Cleanup).Status == report.StatusPassed {
		return // the last stages are over before a signal can land
	}
	r.expect(3).has(report.RunInterrupted)
	failed := slices.IndexFunc(r.Stages, func(s report.Stage) bool { return s.Status == report.StatusFailed })
	if failed < slices.Index(report.StageOrder, stage) {
		t.Errorf("the interrupt in %s is charged to %s", stage, r.Stages[failed].ID)
	}
}

func TestSoak_ASignalInEveryStage(t *testing.T) {
	parent := t.TempDir()
	plugin("dsh-sound", "").writeTo(t, filepath.Join(parent, "old"))
	sound := plugin("dsh-sound", "").writeTo(t, filepath.Join(parent, "new"))
	refuses := plugin("dsh-refuses", "throw new Error('no')").with("dsh-testkit.yaml", "schemaVersion: 1\nexpect: {boot: failure}\n").inTemp(t)
	for i, stage := range report.StageOrder {
		t.Run(string(stage), func(t *testing.T) {
			signal := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}[i%2]
			if stage == report.Recover {
				interruptIn(t, stage, signal, refuses)
			} else {
				interruptIn(t, stage, signal, sound, "--update-from", "../old")
			}
		})
	}
	preparing := call{args: example, env: []string{"DSH_TESTKIT_CACHE=" + t.TempDir()}, until: "installing the host"}.start(t)
	check(t, preparing.command.Process.Signal(syscall.SIGINT))
	preparing.expect(3).has(report.RunInterrupted)
}

func TestSoak_AStalledRegistry(t *testing.T) {
	registryFault(t, func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }, "stalled")
}

func TestSoak_ASecondRunDownloadsNothing(t *testing.T) {
	many := newRegistry(t, "")
	var dependencies []string
	for i := range 300 {
		name := fmt.Sprint("@many/p", i)
		many.publish(name, files{"package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name)})
		dependencies = append(dependencies, fmt.Sprintf(`%q: "1.0.0"`, name))
	}
	dir := plugin("dsh-heavy", "", `"scripts": {"prepack": "test -d node_modules/@many/p299"}`, `"devDependencies": {`+strings.Join(dependencies, ",")+`}`).inTemp(t)
	heavy := call{dir: dir, env: many.scopedEnv("@many")}
	heavy.expect(t, 0).checkMemory()
	first := many.downloads.Swap(0)
	if heavy.expect(t, 0); first < 600 || many.downloads.Load() != 0 {
		t.Errorf("the first run made %d downloads and the second %d", first, many.downloads.Load())
	}
}

func TestSoak_LargeInputsKeepTheControllerSmall(t *testing.T) {
	large := plugin("dsh-large", "for (let i = 0; i < 100000; i++) fs.writeFileSync(ctx.dshHomePath('entry-' + i), '')")
	for i := range 20_000 {
		large[fmt.Sprintf("assets/%d/%d", i/100, i)] = "x"
	}
	dir := large.inTemp(t)
	shell(t, dir, "sh", "-c", "head -c 200000000 /dev/urandom > model.bin")
	r := call{dir: dir}.expect(t, 0).checkMemory()
	if len(r.Residue) != 1 || r.Residue[0].Files != 100_000 {
		t.Errorf("residue: %.300v", r.Residue)
	}
	flood := plugin("dsh-flood", "for (;;) for (const out of [process.stdout, process.stderr]) out.write('x'.repeat(1023) + '\\n')")
	call{dir: flood.inTemp(t), args: []string{"--repeat", "3"}}.expect(t, 1).checkMemory()
}
