//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

func TestSource_TarballInAFolderWithSpacesAndChinese(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(tarballOf(t, plugin("dsh-packed", "")))
	check(t, err)
	dir := files{"我的 插件/dsh packed.tgz": string(data)}.inTemp(t)
	r := call{dir: dir, args: []string{"我的 插件/dsh packed.tgz"}, out: filepath.Join(dir, "结果 目录")}.expect(t, 0)
	if r.Subject.Kind != "tarball" || r.Subject.SourceDigest != report.Digest(data) {
		t.Errorf("subject: %+v", r.Subject)
	}
	again := "PATH=" + filepath.Dir(binary) + ":$PATH; " + r.ReproductionCommand + " --case package"
	shell(t, dir, "sh", "-c", again)
}

func TestSource_NpmSpec(t *testing.T) {
	t.Parallel()
	private := newRegistry(t, "a-private-token")
	private.publish("@team/dsh-published", plugin("@team/dsh-published", ""))
	env := private.scopedEnv("@team")
	if r := (call{args: []string{"@team/dsh-published@1.0.0"}, env: env}).expect(t, 0); r.Subject.Kind != "npm" || r.Subject.Mutable {
		t.Errorf("subject: %+v", r.Subject)
	}
	if r := (call{args: []string{"@team/dsh-published@^1", "--allow-mutable-source", "--case", "package"}, env: env}).expect(t, 0); !r.Subject.Mutable || r.Subject.PackageVersion != "1.0.0" {
		t.Errorf("subject: %+v", r.Subject)
	}
	call{args: []string{"@team/dsh-published@1.0.1"}, env: env}.expect(t, 2).says(`did you mean "1.0.0"`)
}

func TestSource_Git(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	repository := plugin("dsh-cloned", "", `"scripts": {"prepare": "true"}`).writeTo(t, filepath.Join(parent, "plugin.git"))
	pinned := commitAll(t, repository)
	files{"index.js": "throw new Error('a later commit')"}.writeTo(t, repository)
	commitAll(t, repository)
	git, err := exec.LookPath("git")
	check(t, err)
	server := serve(t, &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + parent, "GIT_HTTP_EXPORT_ALL=1"}})
	call{args: []string{"prepare", "git+http://git.test/plugin.git#" + pinned}}.expect(t, 0) // the layer comes from the real mirror

	for _, url := range []string{"git+http://git.test/plugin.git", "git+file://" + repository} {
		r := call{args: []string{url + "#" + pinned}, env: newProxy(t, map[string]string{"git.test": server})}.expect(t, 0).has(report.GitNeedsBuild)
		if r.Subject.Kind != "git" || r.Subject.GitCommit == nil || *r.Subject.GitCommit != pinned {
			t.Errorf("subject: %+v", r.Subject)
		}
	}
}

func TestEngine_RemoteHostAndContext(t *testing.T) {
	t.Parallel()
	host, _ := newRemoteEngine(t)
	dir := plugin("dsh-remote", "").inTemp(t)
	call{dir: dir, env: []string{"DOCKER_HOST=" + host}}.expect(t, 0)

	config := files{
		"config.json": `{"currentContext": "far"}`,
		fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte("far"))): `{"Name": "far", "Endpoints": {"docker": {"Host": "` + host + `"}}}`,
	}.inTemp(t)
	call{args: []string{"doctor"}, bare: true, env: []string{"DOCKER_HOST=", "DOCKER_CONFIG=" + config}}.expect(t, 0).says(host, "✓ landlock", "✓ bwrap")
}

func TestEngine_WithAnotherImageStoreGetsLayersByCommit(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	env := append(patchedHost(t, edit{"dsh-tools", "import ", "/* " + rand.Text() + " */ import "}), "DOCKER_HOST="+newOtherStoreEngine(t, &commits))
	if (call{args: []string{"../../../examples/hello-plugin"}, env: env}).expect(t, 0); commits.Load() != 2 {
		t.Errorf("%d commits, want one for the host and one for the worker", commits.Load())
	}
}

func TestWarmRun_NeedsNoNetwork(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	closed := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	env := []string{"HTTP_PROXY=http://" + closed, "HTTPS_PROXY=http://" + closed, "NO_PROXY=", "no_proxy="} // another registry would mean another host
	call{args: []string{"../../../examples/hello-plugin"}, env: env}.expect(t, 0)
	if requests.Load() > 0 {
		t.Errorf("a warm run made %d requests", requests.Load())
	}
}

func TestLocalRunner_SameWorkerAndAnHonestGap(t *testing.T) {
	t.Parallel()
	local := []string{"--runner", "local", "--unsafe-local"}
	r := call{args: append(local, "../../../examples/hello-plugin")}.expect(t, 0)
	if env := r.Environment; !env.UnsafeLocal || env.Isolation != "unsafe-local" || r.ObserverCoverage["network"].Available || !r.CheckCoverage["turn"].Available {
		t.Errorf("environment %+v, coverage %+v", env, r.ObserverCoverage)
	}
	required := plugin("dsh-local", "").with("dsh-testkit.yaml", "schemaVersion: 1\nobservers: {network: required}\n")
	call{dir: required.inTemp(t), args: local}.expect(t, 4).has(report.CoverageMissing)

	orphan := plugin("dsh-local", "(await import('node:child_process')).execSync('setsid sleep 6047 >/dev/null 2>&1 &')")
	call{dir: orphan.inTemp(t), args: local}.expect(t, 1).has(report.ProcessLeft, "sleep 6047")
	processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range processes {
		if argv, _ := os.ReadFile(path); string(argv) == "sleep\x006047\x00" {
			t.Error("the orphan outlived the run")
		}
	}
}
