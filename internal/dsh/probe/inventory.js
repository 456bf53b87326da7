// What the running host holds, and who put it there.
import { scope, watchAgents } from './agents.js'
import { send } from './channel.js'
import { failuresOf } from './failure.js'
import { hooks, watchListeners } from './listeners.js'
import { offers, watchNames } from './offers.js'
import { currentOrigin, intercept, interceptMethod } from './origin.js'
import { heldOfKind, hold } from './resources.js'
import { watchedRoute } from './routes.js'
import { watchChannels, watchGateway } from './rpc.js'
import { watchSandbox } from './sandbox.js'

const PENDING = 0
const FAILED = 3
const STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'unloading']

/** @type {WeakMap<object, import('./origin.js').Origin>} */
const toolOrigins = new WeakMap()

/** @type {Record<string, (service: any, host: any) => void>} */
const watchers = {
  tools(tools) {
    interceptMethod(tools, 'register', ([definition], proceed) => {
      const origin = claim('tool', definition?.name, 'register')
      const dispose = proceed()
      if (origin) toolOrigins.set(definition, origin)
      hold(() => ({ kind: 'tool', name: definition.name, held: () => tools.get?.(definition.name) === definition }), 'register')
      return dispose
    })
  },
  webServer(server) {
    for (const method of ['register', 'registerUpgrade']) {
      interceptMethod(server, method, (args, proceed) => {
        const [route] = args
        const origin = claim('route', route?.path, method)
        if (origin && typeof route?.handler === 'function') args[0] = watchedRoute(route, origin)
        const handle = { dispose: proceed() }
        let held = true
        intercept(handle, 'dispose', (_, dispose) => ((held = false), dispose()))
        hold(() => ({ kind: 'route', name: String(route.path), upgrades: method === 'registerUpgrade', held: () => held }), method)
        return handle.dispose
      })
    }
  },
  sandbox: watchSandbox,
  agents: watchAgents,
  connection: watchChannels,
  typertGateway: watchGateway,
  commands: watchNames('command', 'register', (definition) => [definition.name]),
  skills: watchNames('skill', 'register', (skill) => [skill.name]),
  llm: watchNames('model provider', 'registerAdapter', (providers) => providers),
}

/**
 * Sent before the host can refuse it, so that a collision has the plugin's line whichever side loses.
 * @param {string} kind
 * @param {unknown} name
 * @param {string} method
 */
function claim(kind, name, method) {
  const origin = currentOrigin(method)
  if (origin) send({ claim: { kind, name: String(name), origin } })
  return origin
}

/** @param {any} host */
const servicesOf = (host) => Reflect.ownKeys(host.reflect.store).map((key) => host.reflect.store[key])

const watchedHosts = new WeakSet()

/** @param {any} host */
export function watchRegistrations(host) {
  if (watchedHosts.has(host)) return
  watchedHosts.add(host)
  watchListeners(host)
  const watched = new WeakSet()
  const watchNewServices = () => {
    for (const { name, value } of servicesOf(host)) {
      if (!Object.hasOwn(watchers, name) || !(value instanceof Object) || watched.has(value)) continue
      watched.add(value)
      watchers[name](value, host)
    }
  }
  watchNewServices()
  host.on('internal/service', (/** @type {string} */ name) => void (Object.hasOwn(watchers, name) && watchNewServices()), { global: true })
  // A row that fails is disposed, and a host that only warns about it keeps no trace of why.
  host.on('internal/status', (/** @type {any} */ fiber) => {
    if (fiber.state === FAILED && fiber.entry?.fiber?.uid === fiber.uid) {
      fiber.await().catch((/** @type {unknown} */ error) => send({ rowFailed: { row: fiber.entry.options.id, failures: failuresOf(error) } }))
    }
  }, { global: true })
}

/**
 * @param {any} host
 * @param {boolean} [booted] Before that, a row without a fiber may still be importing.
 */
export function rowsOf(host, booted = true) {
  return Promise.all([...host.get('loader').entries()].map(async ({ options, disabled, fiber, parent }) => ({
    id: String(options.id),
    name: String(options.name),
    disabled: Boolean(disabled),
    state: STATES[fiber?.state] ?? 'absent',
    waitsFor: fiber?.state === PENDING ? Object.keys(fiber.inject).filter((name) => fiber.ctx.get(name) === undefined) : undefined,
    // A loader that only logs a failed import keeps no error. Node does, and gives it again.
    failures: booted && !fiber && !disabled ? await (async () => void (await parent.tree.import(options.name)))().catch(failuresOf) : undefined,
  })))
}

/** @param {any} host */
export async function failedChildren(host) {
  const failed = [...host.registry.values()].flatMap((runtime) => [...runtime.fibers]).filter((fiber) => fiber.state === FAILED)
  return Promise.all(failed.map(async (fiber) => ({
    row: String(fiber.entry?.options.id ?? ''),
    failures: await fiber.await().then(() => [], failuresOf),
  })))
}

/** @param {any} host */
export const serviceList = (host) => servicesOf(host).map(({ name, fiber }) => ({ name: String(name), row: String(fiber?.entry?.options.id ?? '') }))

/** @param {any} host */
export function toolList(host) {
  const tools = host.get('tools')
  if (!tools) return []
  // One look-up builds the whole table, so ask for the table where the host offers it.
  const lookUp = (/** @type {unknown} */ agent) => tools.view?.(agent)?.visible ?? { get: (/** @type {string} */ name) => tools.get?.(name, agent) }
  const [forAgent, global] = [lookUp(scope.agent), lookUp(undefined)]
  const list = (/** @type {unknown} */ agent) => [...(tools.schemas ?? tools.getAll).call(tools, agent)]
  const byName = new Map([...list(undefined), ...(scope.agent ? list(scope.agent) : [])].map((tool) => [tool.name, tool]))
  return [...byName.values()].map(({ name, description, parameters }) => {
    const [seen, registered] = [forAgent.get(name), global.get(name)]
    const origin = toolOrigins.get(seen) ?? toolOrigins.get(registered)
    return { name: String(name), description: String(description ?? ''), parameters, origin, shadowed: Boolean(origin && seen && !toolOrigins.has(seen)) }
  })
}

/**
 * @param {any} host
 * @param {boolean} booted
 */
export async function inventory(host, booted) {
  const facts = {
    rows: await rowsOf(host, booted),
    services: serviceList(host),
    routes: heldOfKind('route').map(({ kind, name, origin, upgrades }) => ({ kind, name, origin, upgrades })),
    offers: await offers(host, servicesOf(host)),
    hooks: hooks(),
    failedChildren: await failedChildren(host),
  }
  try {
    return { ...facts, tools: toolList(host) }
  } catch (error) {
    return { ...facts, toolsFailures: failuresOf(error) }
  }
}
