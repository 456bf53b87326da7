// Reaches the host's own modules and services, in whichever way this host offers them.
import { realpathSync } from 'node:fs'
import { createRequire, registerHooks } from 'node:module'
import { isSea } from 'node:sea'
import { pathToFileURL } from 'node:url'
import { intercept } from './origin.js'

// An executable's own files have no real path.
const launcher = () => (isSea() ? process.argv[1] : realpathSync(process.argv[1]))

/** Settles when the launcher's top-level await does, since it is already running. */
export const importLauncher = () => import(pathToFileURL(launcher()).href)

/** @param {string} name A package of the host's own, never a plugin's copy of it. */
export const importFromHost = (name) => import(pathToFileURL(createRequire(launcher()).resolve(name)).href)

/**
 * The root context outlives every row, and sees the services of all.
 * @param {any} ctx
 */
export const rootOf = (ctx) => ctx[Symbol.for('cordis.root')] ?? ctx.root

/**
 * Resolves to Cordis once the host itself imports it, for a host whose modules cannot be found from outside.
 * @returns {Promise<any>}
 */
export const cordisOnceImported = () =>
  new Promise((resolve) => {
    const hooks = registerHooks({
      resolve(specifier, context, next) {
        const resolved = next(specifier, context)
        if (specifier === '@deepseek-ai/cordis') queueMicrotask(() => (hooks.deregister(), resolve(import(resolved.url))))
        return resolved
      },
    })
  })

/**
 * Hands over the root context before each plugin starts. Rows start in any order, so the probe's own may come after a plugin's.
 * @param {(host: any) => void} use
 * @param {Promise<any>} [cordis]
 */
export async function beforeEachPlugin(use, cordis = importFromHost('@deepseek-ai/cordis')) {
  const { RegistryService } = await cordis
  intercept(RegistryService.prototype, 'plugin', (_, proceed, registry) => (use(rootOf(registry.ctx)), proceed()))
}

/**
 * Newer hosts want a launch token, and say in one of two ways which URL carries it.
 * @param {any} host
 */
export async function entryUrl(host) {
  const port = host.get('webServer')?.port
  if (!port) return ''
  const origin = `http://127.0.0.1:${port}/`
  /** @type {{ url: string }[]} */
  const entries = []
  host.emit('webserver/entry-url', origin, entries)
  return String(entries[0]?.url ?? (await host.get('connection')?.authenticatedUrl?.(origin)) ?? origin)
}

/**
 * Reads a stored session back.
 * @param {any} host
 * @param {string} id
 */
export async function openSession(host, id) {
  const store = host.get('sessionPersistence')
  if (store.load) return void (await store.load(id))
  const handle = await store.open(id, 'read')
  await handle.read().finally(() => handle.close())
}

/**
 * Calls a tool outside any turn.
 * @param {any} host
 * @param {{ callId: string, name: string, arguments: unknown, agent: unknown, signal: AbortSignal }} call
 */
export const executeTool = (host, call) => host.get('tools').execute(call)
