package main

import (
	"os"
	"path/filepath"

	"github.com/org/dsh-testkit/internal/dsh"
)

const (
	olderPnpm     = "11.1.3"
	stopOnceReady = `export function apply(ctx) {
  setImmediate(async () => {
    await ctx.get('loader').await()
    setTimeout(() => process.kill(process.pid))
  })
}
`
)

// references are the same work without dsh-test: no container, no agent turn, no observer.
type references struct {
	// floor is pack, add, dump, boot, remove and boot, one after another, on a host that is installed.
	floor job
	// scratch is what a CI job does by hand: pnpm 11 installs the host, a no-op bundle is added and removed, then the same six.
	scratch func(dir string)
}

func (b *bench) setUpReferences() references {
	older, newer := b.pnpmEnv(olderPnpm), b.pnpmEnv(dsh.PnpmVersion)
	installed := installHost(filepath.Join(b.root, "installed"), newer)
	return references{
		floor: func(dir string) func() { return func() { byHand(installed, dir, newer, true) } },
		scratch: func(dir string) {
			host := installHost(dir, older)
			byHand(host, dir, older, false)
			byHand(host, dir, older, true)
		},
	}
}

func (b *bench) pnpmEnv(version string) []string {
	prefix := filepath.Join(b.root, "pnpm-"+version)
	run(b.root, nil, "npm", "install", "--global", "--prefix", prefix, "pnpm@"+version)
	return []string{"PATH=" + filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH"), "DSH_TELEMETRY_DISABLED=1"}
}

// installHost starts from an empty store, and returns the dsh command.
func installHost(dir string, env []string) string {
	host := filepath.Join(dir, "host")
	writeFiles(host, map[string]string{
		"package.json":        "{}",
		"pnpm-workspace.yaml": "storeDir: ../store\ncacheDir: ../metadata\nresolutionMode: time-based\ndangerouslyAllowAllBuilds: true\n",
	})
	run(host, env, "pnpm", "add", "--save-exact", dsh.PackageName+"@"+hostVersion)
	return filepath.Join(host, "node_modules", ".bin", "dsh")
}

func byHand(host, dir string, env []string, withBoots bool) {
	env = append(env[:len(env):len(env)], "DSH_HOME="+filepath.Join(dir, "home"))
	smallPlugin(filepath.Join(dir, "plugin"))
	writeFiles(dir, map[string]string{"stop.mjs": stopOnceReady, "stop.yml": "- insert: [{id: stop, name: 'file://" + dir + "/stop.mjs'}]\n"})
	boot := func(args ...string) {
		if withBoots {
			run(dir, env, append([]string{host, "--profile", "web"}, args...)...)
		}
	}
	start := []string{"--patch", filepath.Join(dir, "stop.yml"), "--port", "0", "--no-open"}
	run(filepath.Join(dir, "plugin"), env, "npm", "pack", "--pack-destination", dir)
	run(dir, env, host, "plugin", "--profile", "web", "add", filepath.Join(dir, pluginName+"-1.0.0.tgz"), "--save-exact")
	boot("--dump-config")
	boot(start...)
	run(dir, env, host, "plugin", "--profile", "web", "remove", pluginName)
	boot(start...)
}
