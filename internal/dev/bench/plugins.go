package main

import (
	"crypto/rand"
	"fmt"
	"time"
)

const pluginName = "dsh-timed"

var largePlugins = []struct {
	name  string
	write func(dir string)
}{
	{"500 tools", func(dir string) { writePlugin(dir, plainManifest, manyTools, nil) }},
	{"10,000 residue files", func(dir string) { writePlugin(dir, plainManifest, muchData, nil) }},
	{"20,000 files", func(dir string) {
		files := map[string]string{}
		for i := range 20_000 {
			files[fmt.Sprintf("assets/%d/%d.txt", i/200, i)] = rand.Text()
		}
		writePlugin(dir, plainManifest, "", files)
	}},
	{"200 MB", func(dir string) {
		noise := make([]byte, 200e6)
		must(rand.Read(noise))
		writePlugin(dir, plainManifest, "", map[string]string{"model.bin": string(noise)})
	}},
}

const (
	plainManifest  = `"dsh": {"bundle": {"patch": "patch.yml"}}`
	clientManifest = `"exports": {".": "./index.js", "./client": "./client.js", "./package.json": "./package.json"},
		"dsh": {"bundle": {"patch": "patch.yml"}, "client": {"platform": "web", "inject": [], "immediately": true}}`
	typical = `
  fs.mkdirSync(ctx.dshHomePath('timed'), { recursive: true })
  fs.writeFileSync(ctx.dshHomePath('timed', 'state.json'), '{}')
  ctx.effect(() => {
    const timer = setTimeout(() => {}, 3000)
    return () => clearTimeout(timer)
  })`
	manyTools = `
  ctx.inject(['tools'], ({ tools }) => {
    for (let i = 0; i < 500; i++) {
      const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
      tools.register({ name: 'tool_' + i, description: 'One of many.', parameters: { type: 'object', properties: {} }, output, execute: async () => 'ok' })
    }
  })`
	muchData = `
  fs.mkdirSync(ctx.dshHomePath('timed'), { recursive: true })
  for (let i = 0; i < 10000; i++) fs.writeFileSync(ctx.dshHomePath('timed', i + '.json'), '{}')`
)

var client = map[string]string{
	"client.js": "window.__ModuleLoader__.load({ id: '" + pluginName + "', factory: () => ({ apply() { document.body.dataset.timed = 'on' } }) })\n",
}

func smallPlugin(dir string) { writePlugin(dir, plainManifest, "", nil) }

func withClient(dir string) { writePlugin(dir, clientManifest, "", client) }

func typicalPlugin(dir string) { writePlugin(dir, clientManifest, typical, client) }

func withoutChecks(dir string) {
	writePlugin(dir, plainManifest, "", map[string]string{"dsh-testkit.yaml": "schemaVersion: 1\nchecks: {turn: off, sessions: off, toggle: off, use: off}\n"})
}

// writePlugin makes each plugin differ from the last, so that no cache could know it.
func writePlugin(dir, manifest, body string, more map[string]string) {
	writeFiles(dir, more)
	writeFiles(dir, map[string]string{
		"package.json": fmt.Sprintf(`{"name": %q, "version": "1.0.0", "type": "module", "main": "index.js", %s}`, pluginName, manifest),
		"patch.yml":    fmt.Sprintf("- insert: [{id: timed, name: %s}]\n", pluginName),
		"index.js":     fmt.Sprintf("// %d\nimport fs from 'node:fs'\nexport function apply(ctx) {\n  ctx.provide('timed', {})%s\n}\n", time.Now().UnixNano(), body),
	})
}
