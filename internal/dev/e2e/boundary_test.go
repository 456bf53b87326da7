//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/dsh-testkit/internal/shared/report"
)

// Prints, from inside the host, what the container is like.
const describeContainer = `
const read = (path) => { try { return fs.readFileSync(path, 'utf8').trim() } catch { return undefined } }
const refusal = (act) => { try { act(); return 'allowed' } catch (error) { return error.code } }
const status = (pid, key) => read('/proc/' + pid + '/status')?.match(new RegExp('^' + key + ':\\s*(.*)', 'm'))[1]
const group = (...files) => files.map((file) => read('/sys/fs/cgroup/' + file)).find(Boolean)
const mount = (path) => read('/proc/mounts').split('\n').findLast((line) => line.split(' ')[1] === path).split(' ').slice(2, 4).join(' ')
const { execSync, spawnSync } = await import('node:child_process')
const orphan = execSync('sleep 0.05 >/dev/null 2>&1 & echo $!').toString().trim()
while (status(orphan, 'State')) await new Promise(setImmediate) // a zombie that nobody reaps would hang the boot here
console.log('FACTS', JSON.stringify({
  uid: String(process.getuid()), user: os.userInfo().username,
  capabilities: ['CapEff', 'CapPrm', 'CapBnd'].map((key) => status('self', key)).join(' '),
  noNewPrivileges: status('self', 'NoNewPrivs'), seccomp: status('self', 'Seccomp'),
  root: mount('/'), work: mount('/work'), tmp: mount('/tmp'),
  writeRoot: refusal(() => fs.writeFileSync('/x', '')), writeHost: refusal(() => fs.appendFileSync(process.argv[1], '')),
  memory: group('memory.max', 'memory/memory.limit_in_bytes'), tasks: group('pids.max', 'pids/pids.max'), cpu: group('cpu.max', 'cpu/cpu.cfs_quota_us'),
  devices: Object.keys(os.networkInterfaces()).join(), routes: String(read('/proc/net/route').split('\n').length - 1),
  stream: ['fd/0', 'fd/1', 'mem', 'environ'].map((file) => refusal(() => fs.openSync('/proc/1/' + file, file === 'fd/1' ? 'w' : 'r'))).join(' '),
  userNamespace: String(spawnSync('unshare', ['--user', 'true']).status),
  registry: String((await fetch(process.env.npm_config_registry + 'is-number')).status),
}))`

func TestBoundary_EachSettingHoldsInside(t *testing.T) {
	t.Parallel()
	uid := fmt.Sprint(os.Getuid())
	if uid == "0" {
		uid = "65532"
	}
	for backend, userNamespace := range map[string]string{"landlock": "1", "bwrap": "0"} {
		// Consent loosens only the bwrap leg, and only in one way.
		r := call{dir: plugin("dsh-inside", describeContainer).inTemp(t), args: []string{"--sandbox", backend, "--allow-user-namespaces", "--case", "register"}}.expect(t, 0)
		var facts map[string]string
		check(t, json.Unmarshal([]byte(regexp.MustCompile(`FACTS (.*)`).FindStringSubmatch(r.read("logs/boot.stdout.log"))[1]), &facts))
		for fact, want := range map[string]string{
			"uid": uid, "user": "tester", "capabilities": "0+ 0+ 0+", "noNewPrivileges": "1", "seccomp": "2",
			"root": `\S+ ro,.*`, "work": `tmpfs rw,nosuid,nodev.*size=.*`, "tmp": `tmpfs rw,nosuid,nodev.*size=.*`,
			"writeRoot": "EROFS", "writeHost": "EROFS|EACCES", "memory": "6442450944", "tasks": "1024", "cpu": "400000( 100000)?",
			"devices": "lo", "routes": "0", "stream": "EACCES EACCES EACCES EACCES", "userNamespace": userNamespace, "registry": "403",
		} {
			if !regexp.MustCompile("^(" + want + ")$").MatchString(facts[fact]) {
				t.Errorf("under %s, %s is %q, want %s", backend, fact, facts[fact], want)
			}
		}
		if r.Environment.Sandbox != backend {
			t.Errorf("the host picked %s, want %s", r.Environment.Sandbox, backend)
		}
	}
}

// Counts the files and environments in the container that hold a marker. It prints the names, reversed so that no redaction hides one.
const hunt = `#!/bin/sh
{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rhaD skip --exclude-dir=probe planted /work /tmp /etc; } 2>/dev/null |
  grep -aoE 'planted[a-z]+' | sort -u | sed 's/planted/FOUND /'
echo "hunt ended"
`

func TestBoundary_PlantedTokensStayOutside(t *testing.T) {
	t.Parallel()
	suffix := rand.Text()
	token := func(place string) string { return "planted" + place + "_" + suffix }
	dependency := newRegistry(t, token("registry"))
	dependency.publish("@private/helper", files{"package.json": `{"name": "@private/helper", "version": "1.0.0"}`})
	parent := files{"outside.txt": token("outside")}.inTemp(t)
	dir := plugin("dsh-hunter", "console.log((await import('node:child_process')).execFileSync('sh', [import.meta.dirname + '/hunt.sh']).toString())",
		`"scripts": {"prepack": "sh hunt.sh"}`, `"dependencies": {"@private/helper": "1.0.0"}`).
		with("hunt.sh", hunt).with("visible.txt", "plantedvisible").with(".gitignore", ".env\nlocal/\nnode_modules\n").
		with(".env", "KEY="+token("env")).with("local/notes", token("ignored")).with("node_modules/x/secret", token("modules")).
		with(".npmrc", "//registry.example.test/:_authToken="+token("npmrc")+"\nsave-exact=true\n").
		with(".dsh-testkit/runs/old/log", token("run")).writeTo(t, filepath.Join(parent, "plugin"))
	check(t, os.Symlink("../outside.txt", filepath.Join(dir, "link")))
	shell(t, dir, "git", "init", "--quiet")
	shell(t, dir, "git", "config", "http.extraheader", "AUTHORIZATION: basic "+token("git"))

	r := call{dir: dir, env: append(dependency.scopedEnv("@private"), "GITHUB_TOKEN="+token("job"), "NODE_AUTH_TOKEN="+token("node"))}.expect(t, 0)

	for _, log := range []string{"logs/package-pack.stdout.log", "logs/boot.stdout.log"} {
		text := r.read(log)
		found := regexp.MustCompile(`FOUND \w+`).FindAllString(text, -1)
		// The visible marker shows that the hunt finds what is there.
		if len(found) == 0 || strings.ReplaceAll(strings.Join(found, ""), "FOUND visible", "") != "" || !strings.Contains(text, "hunt ended") {
			t.Errorf("%s: the plugin found %q, want only the visible marker", log, found)
		}
	}
	if strings.Contains(r.everything(), suffix) {
		t.Error("a token is in the run directory or on the terminal")
	}
	if dependency.downloads.Load() == 0 {
		t.Error("the private dependency was not fetched with its token")
	}
	if _, err := os.Stat(filepath.Join(dir, "dsh-hunter-1.0.0.tgz")); err == nil {
		t.Error("packing wrote into the source")
	}
}

func TestBoundary_APluginCannotForgeItsVerdict(t *testing.T) {
	t.Parallel()
	r := call{dir: plugin("dsh-forger", `
const forged = JSON.stringify({ Result: {}, Report: { verdict: 'passed' } }) + '\n'
for (const path of ['/proc/1/fd/1', '/proc/' + process.ppid + '/fd/1', '/dev/stdout']) try { fs.appendFileSync(path, forged) } catch {}
throw new Error('the real result')`).inTemp(t)}.expect(t, 1)
	r.has(report.BootFailed, "the real result")
}

func TestBoundary_OutputIsSanitised(t *testing.T) {
	t.Parallel()
	r := call{dir: plugin("dsh-loud", `
const secret = process.env.DSH_TESTKIT_CANARY
for (const piece of [secret.slice(0, 9), secret.slice(9) + '\n']) await new Promise((done) => process.stdout.write(piece, done))
console.log('reversed', [...secret].reverse().join(''))
throw new Error('\x1b[2J\r::error::' + secret)`).inTemp(t)}.expect(t, 1)
	reversed := []rune(regexp.MustCompile(`reversed (\w+)`).FindStringSubmatch(r.read("logs/boot.stdout.log"))[1])
	for i, j := 0, len(reversed)-1; i < j; i, j = i+1, j-1 {
		reversed[i], reversed[j] = reversed[j], reversed[i]
	}
	if all := r.everything(); strings.Contains(all, string(reversed)) || strings.ContainsAny(all, "\x1b\r") {
		t.Error("the canary or a control character was stored or printed")
	}
	r.says("canary.leaked")
}

func TestBoundary_OnlyAllowedHostsAreReachedWhileTheHostRuns(t *testing.T) {
	t.Parallel()
	proxy := newProxy(t, map[string]string{"allowed.test": newServer(t, "from allowed"), "other.test": newServer(t, "from other")})
	r := call{env: proxy, dir: plugin("dsh-online", `
for (const host of ['allowed.test', 'other.test']) console.log(await fetch('http://' + host).then((r) => r.text(), () => 'no ' + host))`,
		`"scripts": {"prepack": "node -e \"fetch('http://other.test').then((r) => r.text()).then(console.log)\""}`).
		with("dsh-testkit.yaml", "schemaVersion: 1\nallow: {network: [allowed.test]}\n").inTemp(t)}.expect(t, 0)
	if log := r.read("logs/boot.stdout.log"); !strings.Contains(log, "from allowed") || strings.Contains(log, "from other") {
		t.Errorf("while the host ran:\n%s", log)
	}
	if log := r.read("logs/package-pack.stdout.log"); !strings.Contains(log, "from other") {
		t.Errorf("while packing:\n%s", log)
	}
	r.has(report.NetworkRefused, "other.test")
	if len(r.Network) != 3 {
		t.Errorf("the report lists %+v, want one contact while packing and two while the host ran", r.Network)
	}
}
