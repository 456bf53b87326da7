//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// hanging prints a line and then keeps the boot stage open.
func hanging() files {
	return plugin("dsh-hangs", "console.log('evidence so far'); await new Promise(() => {})").with("dsh-testkit.yaml", "schemaVersion: 1\ntimeouts: {bootMs: 300000}\n")
}

func TestInterrupt_KeepsTheEvidenceAndLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		r := call{dir: hanging().inTemp(t), until: "· boot\n"}.start(t)
		check(t, r.command.Process.Signal(signal))
		r.expect(3).has(report.RunInterrupted)
		if r.stage(report.Boot).Status != report.StatusFailed || r.stage(report.Package).Status != report.StatusPassed || !strings.Contains(r.read("logs/package-pack.stdout.log"), ".tgz") {
			t.Errorf("the stages or the evidence so far are wrong:\n%s", r.terminal)
		}
	}
}

func TestControllerKilled_TheWorkerEndsItselfAndOnlyOursAreSwept(t *testing.T) {
	t.Parallel()
	r := call{dir: hanging().inTemp(t), until: "· boot\n"}.start(t)
	id := r.containers()[0]
	image := shell(t, "", "docker", "inspect", "--format", "{{.Image}}", id)
	owner := "dsh-testkit.owner=" + shell(t, "", "docker", "inspect", "--format", `{{index .Config.Labels "dsh-testkit.owner"}}`, id)
	neverStarted := shell(t, "", "docker", "create", "--label", owner, "--entrypoint", shell(t, "", "docker", "inspect", "--format", "{{.Path}}", id), image)
	users := shell(t, "", "docker", "create", "--label", owner, "--entrypoint", "true", image)
	defer shell(t, "", "docker", "rm", users)

	wait := exec.Command("docker", "wait", id)
	check(t, wait.Start())
	check(t, r.command.Process.Kill())
	<-r.ended
	_ = wait.Wait() // it fails when the container is gone before it looks; it would hang if the worker lived on

	call{dir: plugin("dsh-next", "").inTemp(t), args: []string{"--case", "package"}}.expect(t, 0)
	if left := r.containers(); len(left) != 1 || !strings.HasPrefix(users, left[0]) {
		t.Errorf("left: %s; want only the user's %.12s, and not %.12s or %s", left, users, neverStarted, id)
	}
}

func TestContainerKilled_IsNeverAPass(t *testing.T) {
	t.Parallel()
	r := call{dir: hanging().inTemp(t), until: "· boot\n"}.start(t)
	shell(t, "", "docker", "kill", r.containers()[0])
	r.expect(3).has(report.WorkerLost, "status 137")
}

func TestEngineGone(t *testing.T) {
	t.Parallel()
	host, cut := newRemoteEngine(t)
	env := []string{"DOCKER_HOST=" + host}
	r := call{dir: hanging().inTemp(t), env: env, until: "· boot\n"}.start(t)
	wait := exec.Command("docker", "wait", r.containers()[0])
	check(t, wait.Start())
	cut()
	_ = wait.Wait() // the worker ends itself
	call{dir: hanging().inTemp(t), env: env}.expect(t, 3).has(report.EngineUnavailable, host, "Start Docker")
	for len(r.containers()) > 0 { // the engine removes it a moment after it has ended
		continue
	}
	r.expect(3).has(report.WorkerLost, "the engine no longer answers")
}

func registryFault(t *testing.T, tamper func(http.ResponseWriter, *http.Request, []byte), says string) {
	flawed := newRegistry(t, "")
	flawed.tamper = tamper
	flawed.publish("@flawed/helper", files{"package.json": `{"name": "@flawed/helper", "version": "1.0.0"}`})
	dir := plugin("dsh-needs", "", `"dependencies": {"@flawed/helper": "1.0.0"}`).inTemp(t)
	r := call{dir: dir, env: flawed.scopedEnv("@flawed")}.expect(t, 3).has(report.RegistryUnavailable, says)
	if r.stage(report.InstallPlugin).FailureKind != report.KindInfrastructure {
		t.Errorf("install-plugin: %+v", r.stage(report.InstallPlugin))
	}
}

func TestRegistryFaults_AreNotThePlugins(t *testing.T) {
	for says, tamper := range map[string]func(http.ResponseWriter, *http.Request, []byte){
		"answered 429": func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusTooManyRequests) },
		"answered 500": func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(http.StatusInternalServerError) },
		"wrong bytes": func(w http.ResponseWriter, _ *http.Request, body []byte) {
			_, _ = w.Write(append([]byte{0}, body[1:]...))
		},
		"was cut": func(w http.ResponseWriter, _ *http.Request, body []byte) {
			w.Header().Set("Content-Length", "100000")
			_, _ = w.Write(body)
		},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			registryFault(t, tamper, says)
		})
	}
}

func TestRegistry_DeadBeforeTheHostIsCached(t *testing.T) {
	t.Parallel()
	dead := httptest.NewServer(nil)
	dead.Close()
	env := []string{"npm_config_registry=" + dead.URL, "DSH_TESTKIT_CACHE=" + t.TempDir()}
	call{args: []string{"../../../examples/hello-plugin"}, env: env}.expect(t, 3).has(report.RegistryUnavailable, "connection refused")
}

func TestDiskFull(t *testing.T) {
	t.Parallel()
	small := t.TempDir()
	onSmallDisk := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=64k none "$0" && exec "$@"`, small}
	example := []string{"../../../examples/hello-plugin"}
	call{args: example, wrapper: onSmallDisk, out: filepath.Join(small, "out")}.expect(t, 3).says("disk is full", "cache prune")
	call{args: example, wrapper: onSmallDisk, env: []string{"DSH_TESTKIT_CACHE=" + small}}.expect(t, 3).has(report.DiskFull)
}
