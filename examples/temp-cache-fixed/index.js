import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'

export const inject = ['tools', 'sandbox']

export function apply(ctx) {
  const cache = mkdtempSync(join(tmpdir(), 'temp-cache-'))
  const document = join(cache, 'document')
  ctx.effect(() => () => rmSync(cache, { recursive: true, force: true }))

  function runConfined(command) {
    const { argv } = ctx.sandbox.confine(command, { mode: 'workspace-write', workspaceRoot: process.cwd() })
    // bwrap gives the child an empty private /tmp, so the cache is bound into it. Landlock shares the real one.
    if (basename(argv[0]) === 'bwrap') argv.splice(argv.indexOf('--'), 0, '--bind', cache, cache)
    return execFileSync(argv[0], argv.slice(1), { encoding: 'utf8', stdio: 'pipe' })
  }

  function tool(name, description, properties, execute) {
    const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] }
    ctx.tools.register({ name, description, parameters: { type: 'object', properties, required: Object.keys(properties) }, output, execute })
  }

  tool('cache_put', 'Stores a document.', { text: { type: 'string' } }, async ({ text }) => {
    writeFileSync(document, text)
    return 'stored'
  })
  tool('cache_page', 'Reads one line of the document.', { line: { type: 'integer' } }, async ({ line }) =>
    runConfined(['sed', '-n', `${Number(line)}p`, document]),
  )
  tool('cache_purge', 'Deletes the document.', {}, async () => {
    runConfined(['rm', '-f', document])
    return `${readdirSync(cache).length} files left`
  })
}
