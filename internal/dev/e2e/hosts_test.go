//go:build e2e

package e2e

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/caller/cache"
	"github.com/org/dsh-testkit/internal/shared/archive"
	"github.com/org/dsh-testkit/internal/shared/report"
)

// Whether some of these work depends on what the registry serves. Either way a sound plugin is never blamed.
func TestRealHosts_NeverBlameASoundPlugin(t *testing.T) {
	for name, host := range map[string]struct {
		args        []string
		mayBeBroken bool
	}{
		"as released":    {args: []string{"--dsh", hostVersion}},
		"older":          {args: []string{"--dsh", "0.1.0-rc.6"}},
		"resolved today": {args: []string{"--dsh", hostVersion, "--host-resolution", "latest"}, mayBeBroken: true},
		"latest":         {args: []string{"--dsh", "latest"}, mayBeBroken: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := call{args: append(host.args, "../../../examples/hello-plugin")}.start(t).wait()
			if r.exit == 0 || !host.mayBeBroken {
				r.expect(0)
			} else {
				r.expect(3).has(report.HostBroken, "not the plugin's fault")
				if stage := r.stage(report.InstallDSH); stage.FailureKind != report.KindDSH || len(stage.Artifacts) == 0 {
					t.Errorf("install-dsh: %+v", stage)
				}
			}
			if r.DSH.LockDigest != "" {
				lock := r.read("evidence/host-lock.yaml")
				mixed := !strings.Contains(lock, "@deepseek-ai/dsh-tools@"+r.DSH.Version+"'")
				if mixed && !slices.Contains(r.codes(), report.HostMixed) || report.Digest([]byte(lock)) != r.DSH.LockDigest {
					t.Errorf("a mixed closure is not disclosed, or the lock's digest is wrong")
				}
			}
		})
	}
}

func TestHost_UnknownVersionIsBadInput(t *testing.T) {
	t.Parallel()
	call{args: []string{"../../../examples/hello-plugin", "--dsh", "0.1.0-rc.88"}}.expect(t, 2).says(`did you mean "0.1.0-rc.8"`)
}

// An edit replaces text in one module of the real host.
type edit struct{ module, old, new string }

// patchedHost returns the environment for a cache in which the real host has been edited.
func patchedHost(t *testing.T, edits ...edit) (env []string) {
	real := cache.Cache{Dir: filepath.Join(cache.Root(os.Getenv), "docker")}
	root := t.TempDir()
	patched := cache.Cache{Dir: filepath.Join(root, "docker")}
	records, _ := filepath.Glob(real.Path(cache.Prepared, "*.json"))
	for _, record := range records {
		key := strings.TrimSuffix(filepath.Base(record), ".json")
		if strings.HasPrefix(key, "layer-") {
			check(t, os.MkdirAll(patched.Path(cache.Prepared, ""), 0o755))
			check(t, os.Symlink(record, patched.Path(cache.Prepared, key+".json")))
			check(t, os.Symlink(real.Path(cache.Prepared, key+".tar"), patched.Path(cache.Prepared, key+".tar")))
		}
		if text, _ := os.ReadFile(record); !strings.Contains(string(text), "DSH "+hostVersion+", resolved as of release") {
			continue
		}
		entry := cache.Entry[map[string]any]{Key: key}
		host, _ := entry.Peek(real)
		host["Digest"], host["Bytes"] = patchTar(t, real.Path(cache.Prepared, key+".tar"), patched.Path(cache.Prepared, key+".tar"), edits)
		check(t, entry.Put(patched, host))
	}
	return []string{"DSH_TESTKIT_CACHE=" + root}
}

func patchTar(t *testing.T, from, to string, edits []edit) (digest string, size int64) {
	original, err := cache.OpenSealed(from)
	check(t, err)
	defer original.Close()
	hash, applied := sha256.New(), 0
	check(t, cache.WriteSealed(to, func(w io.Writer) error {
		out := tar.NewWriter(io.MultiWriter(w, hash))
		check(t, archive.Each(original, func(header *tar.Header, content io.Reader) error {
			text, err := io.ReadAll(content)
			for _, e := range edits {
				folder, file := path.Split(header.Name)
				if strings.HasSuffix(folder, "@deepseek-ai/"+e.module+"/lib/") && (file == "index.js" || file == "bin.js") && strings.Contains(string(text), e.old) {
					text = []byte(strings.Replace(string(text), e.old, e.new, 1))
					applied++
				}
			}
			header.Size = int64(len(text))
			check(t, out.WriteHeader(header))
			_, _ = out.Write(text)
			return err
		}))
		return out.Close()
	}))
	if applied != len(edits) {
		t.Fatalf("%d of %d edits applied", applied, len(edits))
	}
	info, err := os.Stat(to)
	check(t, err)
	return fmt.Sprintf("%x", hash.Sum(nil)), info.Size()
}

func TestPatchedHost_AChangedAPIIsNeverAQuietPass(t *testing.T) {
	t.Parallel()
	env := patchedHost(t,
		edit{"dsh-agent-loop", "\tfollowup(", "\tfollowUpRenamed("},
		edit{"cordis-plugin-loader", "async update(options, create = false, force = false) {", "async update(options, create = false, force = false) { if ('disabled' in options && !create) process.exit(9);"},
	)
	r := call{args: []string{"../../../examples/hello-plugin"}, env: env}.expect(t, 4).has(report.CoverageMissing, `"turn"`, hostVersion, "followup")
	for name, why := range map[string]string{"turn": "It does not work", "toggle": "It does not work", "sessions": "No agent turn completed"} {
		if coverage := r.CheckCoverage[name]; coverage.Available || !strings.HasPrefix(coverage.Limitations[0], why) {
			t.Errorf("%s: %+v", name, coverage)
		}
	}
	if !slices.ContainsFunc(r.stage(report.Exercise).Assertions, func(a report.Assertion) bool { return a.ID == "exercise.greet.1" && a.Status == report.StatusPassed }) {
		t.Errorf("the declared call did not run cleanly:\n%s", r.terminal)
	}
	without := plugin("dsh-lenient", "").with("dsh-testkit.yaml", "schemaVersion: 1\nchecks: {turn: off, sessions: off, toggle: off}\n")
	call{dir: without.inTemp(t), env: env}.expect(t, 0)
}

func TestPatchedHost_ThatNeverLoadsTheProbeIsNotCalledBroken(t *testing.T) {
	t.Parallel()
	env := patchedHost(t, edit{"dsh", "patchFiles: invocation.patches,", "patchFiles: [],"})
	r := call{args: []string{"../../../examples/hello-plugin"}, env: env}.expect(t, 4).has(report.ProbeDetached, "not the plugin's fault")
	if slices.Contains(r.codes(), report.HostBroken) {
		t.Errorf("the host is blamed:\n%s", r.terminal)
	}
}

const launchToken = "launch0123456789abcdef"

// The changes are those that are reported of releases that cannot be installed here.
func TestPatchedHost_ThatActsLikeANewerOne(t *testing.T) {
	t.Parallel()
	call{args: []string{"prepare", "../../../examples/web-plugin"}}.expect(t, 0)
	env := patchedHost(t,
		edit{"cordis-plugin-loader", "await entry.update(options, true, true);", "await entry.update(options, true, true).catch((error) => console.error('dsh: warning: 1 entry did not activate\\n' + error.message));"},
		edit{"dsh-app-boot", "await assertEntriesActivated(ctx, binName);", "await assertEntriesActivated(ctx, binName).catch(() => console.error('dsh: warning: 1 entry did not activate'));"},
		edit{"dsh-tools", "\tschemas(scope) {", "\tgetAll(scope) {"},
		edit{"dsh-host-webserver", "const route = this.match(rawPath);", `
			if (req.url === '/?token=` + launchToken + `') return void res.writeHead(303, { location: '/', 'set-cookie': 'dsh=` + launchToken + `; Path=/' }).end();
			if (!req.headers.cookie?.includes('` + launchToken + `')) return void res.writeHead(401).end();
			const route = this.match(rawPath);`},
		edit{"dsh-host-webserver", "this.listenedPort = this.server.address().port;", `
			this.listenedPort = this.server.address().port;
			const entry = 'http://127.0.0.1:' + this.listenedPort + '/?token=` + launchToken + `';
			console.log(entry);
			this.ctx.on('webserver/entry-url', (_origin, entries) => void entries.push({ url: entry }));`},
	)
	r := call{args: []string{"../../../examples/web-plugin"}, env: env}.expect(t, 0)
	if len(r.Findings) > 0 || !r.CheckCoverage["browser"].Available || !r.CheckCoverage["turn"].Available || strings.Contains(r.everything(), launchToken) {
		t.Errorf("a sound plugin has findings or gaps, or the launch token was stored:\n%s", r.terminal)
	}
	call{args: []string{"../../../examples/hello-plugin"}, env: env}.expect(t, 0)

	throws := plugin("dsh-throws", "throw new Error('no licence')")
	call{dir: throws.inTemp(t), env: env}.expect(t, 1).has(report.BootFailed, "did not become active", "no licence", "index.js:4")
	call{dir: throws.with("dsh-testkit.yaml", "schemaVersion: 1\nexpect: {boot: failure}\n").inTemp(t), env: env}.expect(t, 0)
	call{dir: plugin("dsh-waits", "").with("index.js", "export const inject = ['httpServer']\nexport function apply() {}").inTemp(t), env: env}.expect(t, 1).has(report.ServiceMissing, "webServer")
	call{dir: plugin("dsh-split", "").with("index.js", "import './absent.js'").inTemp(t), env: env}.expect(t, 1).has(report.FileNotPacked, "absent.js")
}

// The framework's packages are in the folder too, since today's do not fit this host.
func TestHost_FromAFolderOfTarballs(t *testing.T) {
	t.Parallel()
	const example = "../../../examples/hello-plugin"
	lock, packed := call{args: []string{example}}.expect(t, 0).read("evidence/host-lock.yaml"), t.TempDir()
	pack := []string{"npm", "pack", "--silent", "@deepseek-ai/dsh@" + hostVersion}
	for _, match := range regexp.MustCompile(`(?m)^  '(@deepseek-ai/(cordis|cosmokit|schemastery)[^'(]+)':\n    resolution`).FindAllStringSubmatch(lock, -1) {
		pack = append(pack, match[1])
	}
	shell(t, packed, pack...)
	r := call{args: []string{example, "--dsh", packed}}.expect(t, 0)
	if r.DSH.Version != hostVersion || r.DSH.Source != packed || !strings.Contains(r.read("evidence/host-lock.yaml"), "@deepseek-ai/cordis@file:") {
		t.Errorf("the folder's packages are not the host: %+v", r.DSH)
	}
	notAWheel := filepath.Join(files{"host.whl": "text"}.inTemp(t), "host.whl")
	call{args: []string{example, "--dsh", notAWheel}}.expect(t, 3).has(report.HostBroken, "it is no wheel")
}
