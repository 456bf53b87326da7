// Watches client bundles register, load and activate. It runs before the page's own scripts.

/** @typedef {{message: string, stack: string}} Thrown */

const FIBER_STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'unloading']

/** The package under test. */
let subject = ''
/** @type {Context | undefined} */
let rootContext
/** @type {(id: string) => any} */
let requireModule
/** @type {{url: string, line: number, id: string}[]} */
const registrations = []
/** @type {{owner: string, phase: 'factory' | 'apply' | 'child', error: Thrown}[]} */
const failures = []

/** @type {Set<string>} The clients whose factory returned something else. */
const withoutPlugin = new Set()

const react = () => requireModule('react')

/** @param {string} name */
const isHostPackage = (name) => name.startsWith('@deepseek-ai/')

/**
 * @param {any} error Anything can be thrown.
 * @returns {Thrown}
 */
function describeError(error) {
  try {
    const message = error instanceof Error || typeof error !== 'object' ? String(error) : JSON.stringify(error)
    return { message, stack: String(error?.stack ?? '') }
  } catch {
    return { message: 'a value that cannot be printed', stack: '' }
  }
}

/**
 * Names the package whose client started the fiber.
 * @param {Fiber} fiber
 * @returns {string}
 */
function ownerOf(fiber) {
  const parent = fiber.parent?.fiber
  return fiber.entry?.options.name ?? (parent && parent !== fiber ? ownerOf(parent) : '')
}

/** @param {Context} ctx */
function watchFibers(ctx) {
  if (rootContext || !ctx?.root) return
  const root = (rootContext = ctx.root)
  root.on(
    'internal/status',
    (fiber) => {
      watchSlots(root)
      watchMenus(root)
      if (FIBER_STATES[fiber.state] !== 'failed') return
      const phase = fiber.entry && fiber.parent.fiber.entry !== fiber.entry ? 'apply' : 'child'
      fiber.await().catch((error) => failures.push({ owner: ownerOf(fiber), phase, error: describeError(error) }))
    },
    { global: true },
  )
}

/**
 * The page keeps its context private, so borrow it from the first of the host's own clients to be applied.
 * @param {any} exports
 */
function borrowContext(exports) {
  if (rootContext || typeof exports?.apply !== 'function') return
  const apply = new Proxy(exports.apply, {
    apply: (target, self, args) => (watchFibers(args[0]), Reflect.apply(target, self, args)),
    construct: (target, args) => (watchFibers(args[0]), Reflect.construct(target, args)),
  })
  Reflect.set(exports, 'apply', apply)
}

/**
 * @param {Registration} registration
 * @returns {Registration}
 */
function watchRegistration(registration) {
  const id = String(registration?.id).replace(/\/client$/, '')
  const script = document.currentScript?.getAttribute('src')
  if (script) locateClients(absolute(script))
  // A part that a client loads later registers under the client's id.
  if (!registration?.chunk) registrations.push({ ...(script ? caller() : { url: '', line: 0 }), id })
  if (typeof registration?.factory !== 'function') return registration
  const { factory } = registration
  return {
    ...registration,
    factory(require) {
      requireModule = require
      try {
        const exports = factory(require)
        if (typeof (exports?.default ?? exports)?.apply !== 'function') withoutPlugin.add(id)
        if (isHostPackage(id)) borrowContext(exports)
        return exports
      } catch (error) {
        failures.push({ owner: id, phase: 'factory', error: describeError(error) })
        throw error
      }
    },
  }
}

/**
 * Passes the property's value, and each one that is assigned later, through wrap.
 * @param {any} object
 * @param {string} key
 * @param {(value: any) => any} wrap
 */
function intercept(object, key, wrap) {
  let value = object[key] && wrap(object[key])
  const set = (/** @type {any} */ next) => (value = next && next !== value ? wrap(next) : next)
  Object.defineProperty(object, key, { configurable: true, enumerable: true, get: () => value, set })
}

/**
 * Reports each successful call of a service's method.
 * @param {any} instance
 * @param {string} method
 * @param {(self: any, args: any[]) => void} listener
 */
function afterCalls(instance, method, listener) {
  const prototype = Object.getPrototypeOf(instance)
  if (typeof prototype[method] !== 'function') return
  prototype[method] = new Proxy(prototype[method], {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args)
      listener(self, args)
      return result
    },
  })
}

intercept(window, '__ModuleLoader__', (loader) => {
  /** @param {ModuleLoader['load']} load */
  const watched = (load) => (/** @type {Registration} */ registration) => load.call(loader, watchRegistration(registration))
  intercept(loader, 'load', watched)
  return loader
})

function clientFacts() {
  /** @type {LoaderEntry[]} */
  const entries = [...(rootContext?.get('loader')?.entries() ?? [])]
  const store = rootContext?.reflect.store ?? {}
  const clients = bootEntries().map(({ id, url }) => {
    const fiber = entries.find((entry) => entry.options.name === id)?.fiber
    return {
      name: id,
      scripts: spansOf({ id, url }),
      noPlugin: withoutPlugin.has(id),
      state: fiber ? FIBER_STATES[fiber.state] : 'absent',
      waitsFor: Object.keys(fiber?.inject ?? {}).filter((service) => rootContext?.get(service) === undefined),
      registered: [...new Set(registrations.filter((r) => isInClient(id, r) || (r.id === id && (!r.url || isHostPackage(id)))).map((r) => r.id))],
    }
  })
  return { clients, failures, services: Object.getOwnPropertySymbols(store).map((key) => store[key].name) }
}
