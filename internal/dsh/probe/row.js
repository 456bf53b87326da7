// The Cordis row that the worker appends with --patch. It reports facts about the host; the worker judges them.
import { realpathSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { commands, send } from './channel.js'
import { inventory, watchRegistrations } from './inventory.js'
import { sandboxBackend } from './sandbox.js'
import { delay, runDeferredWork } from './timers.js'
import { toggle } from './toggle.js'
import { callBuiltIn, callTool, disposeAgent, liveAgent, openSession } from './turn.js'

export const name = 'dsh-testkit-probe'

const LAUNCHER_GRACE_MS = 5000

/** @param {any} ctx */
export function apply(ctx) {
  // The root context outlives this row, and sees the services of every other.
  const host = ctx.root
  watchRegistrations(host)
  Object.assign(commands, {
    inventory: () => inventory(host),
    sandbox: () => sandboxBackend(host),
    entryUrl: () => entryUrl(host),
    settle: runDeferredWork,
    agent: async () => void (await liveAgent(host)),
    callBuiltIn: (/** @type {any} */ request) => callBuiltIn(host, request),
    call: (/** @type {any} */ request) => callTool(host, request),
    openSession: (/** @type {string} */ id) => openSession(host, id),
    toggle: async (/** @type {any} */ request) => (await disposeAgent(), toggle(host, request)),
  })
  host.on('webserver/entry-url', (/** @type {unknown} */ url) => void (announcedUrl = String(url)))
  announceWhenBooted(ctx).catch(() => {}) // the host reports its own failure
}

/**
 * The loader also settles on a tree that is being rolled back, and the launcher still has checks to make after it.
 * Importing the launcher, which is already running, settles when its top-level await does.
 * @param {any} ctx
 */
async function announceWhenBooted(ctx) {
  const launched = import(pathToFileURL(realpathSync(process.argv[1])).href)
  const settled = delay(0).then(() => ctx.get('loader').await())
  // A launcher that awaits the host's whole life never settles; one that only warns leaves the loader rejected.
  await Promise.race([launched, settled.catch(() => {}).then(() => delay(LAUNCHER_GRACE_MS))])
  await settled.catch(() => {})
  if (ctx.fiber.state === 2) send({ ready: true })
}

let announcedUrl = ''

/**
 * Newer hosts want a launch token, and say in one of two ways which URL carries it.
 * @param {any} host
 */
async function entryUrl(host) {
  const port = host.get('webServer')?.port
  if (!port) return ''
  const origin = `http://127.0.0.1:${port}/`
  return announcedUrl || String((await host.get('connection')?.authenticatedUrl?.(origin)) ?? origin)
}
