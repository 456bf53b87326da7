// Tells from the call stack which plugin is doing something, and on which line.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import util from 'node:util'
import { currentGuess } from './guess.js'

/**
 * @typedef {object} Origin
 * @property {string} owner The plugin's package.
 * @property {string} file Inside that package, or, where only a dependency is on the stack, inside node_modules.
 * @property {string} [dependency] That dependency.
 * @property {number} line
 * @property {number} column
 * @property {'plugin' | 'dependency' | 'host' | 'node'} caller Whose code made the call itself.
 * @property {boolean} atImport Whether a module was being evaluated, which happens once in a process.
 * @property {boolean} [guessed] Whether it follows from guessed input.
 */

const probeDir = new URL('.', import.meta.url).href
// A copy of one of the host's packages acts for the host.
const THIRD_PARTY = /^(?!.*@deepseek-ai).*\/node_modules\/((?:@[^/]+\/)?[^/]+)/
const CORDIS = /\/@deepseek-ai\/cordis(-plugin-timer)?\//

/** @typedef {ReturnType<typeof util.getCallSites>[0]} CallSite */

let installDir = ''
/** @type {string[]} */
let owners = []

/**
 * @param {string} dir The profile's node_modules.
 * @param {string[]} names The plugins in it.
 */
export function watchPlugins(dir, names) {
  installDir = dir + '/'
  owners = names
}

const callSites = () => util.getCallSites(40).filter((site) => site.scriptName && !site.scriptName.startsWith(probeDir))

/** @param {{ scriptName: string }} site */
const pathOf = ({ scriptName }) => (scriptName.startsWith('file:///') ? fileURLToPath(scriptName) : scriptName)

/** Whether the code that made the current call is the host's own. */
export function calledByHost() {
  const site = callSites().find(({ scriptName }) => !scriptName.startsWith('node:'))
  return site !== undefined && (installDir === '' || !pathOf(site).startsWith(installDir))
}

/** @param {CallSite} site */
const isHosts = (site) => !site.scriptName.startsWith('node:') && !pathOf(site).startsWith(installDir) && !CORDIS.test(site.scriptName)

/** Whether the current call comes from the host's code, and not from a plugin's by way of Cordis. */
export function calledForHost() {
  const site = callSites().find(({ scriptName }) => !scriptName.startsWith('node:') && !CORDIS.test(scriptName))
  return site !== undefined && isHosts(site)
}

/** @type {Map<string, string[]>} */
const sources = new Map()

/**
 * V8 puts a call's position on the name of its method.
 * @param {CallSite} site
 * @param {string} method
 */
function callsMethod(site, method) {
  const path = pathOf(site)
  try {
    if (!sources.has(path)) sources.set(path, readFileSync(path, 'utf8').split('\n'))
  } catch {
    return false // code that was evaluated has no file
  }
  return Boolean(sources.get(path)?.[site.lineNumber - 1]?.startsWith(`${method}(`, site.columnNumber - 1))
}

/**
 * @param {string} [method] The method that is being called. When the host calls it, a plugin that has only wrapped it is passed over.
 * @returns {Origin | undefined} Nothing when neither a plugin nor a library of its is on the stack.
 */
export function currentOrigin(method) {
  if (owners.length === 0) return undefined
  const sites = callSites()
  const hosts = method ? sites.findIndex(isHosts) : -1
  if (method && hosts > 0 && callsMethod(sites[hosts], method)) sites.splice(0, hosts)
  /** @type {Origin['caller'] | undefined} */
  let caller
  /** @type {Origin | undefined} */
  let inDependency
  const originAt = (/** @type {CallSite} */ site) => ({
    line: site.lineNumber,
    column: site.columnNumber,
    atImport: sites.some((other) => other.scriptName.startsWith('node:internal/modules/')),
    guessed: currentGuess() === undefined ? undefined : true,
  })
  for (const site of sites) {
    // Node's bundled fetch keeps timers and sockets of its own; the rest of Node acts for whoever called it.
    if (site.scriptName.startsWith('node:internal/deps/')) caller ??= 'node'
    if (site.scriptName.startsWith('node:')) continue
    const path = pathOf(site)
    const owner = owners.find((name) => path.startsWith(`${installDir}${name}/`))
    const file = owner && path.slice(installDir.length + owner.length + 1)
    const isOwn = owner && file && !file.startsWith('node_modules/')
    caller ??= isOwn ? 'plugin' : path.startsWith(installDir) ? 'dependency' : 'host'
    if (isOwn) return { owner, file, caller, ...originAt(site) }
    // A library carries on from its own callbacks. Beside a companion there is no telling whose it is.
    const dependency = caller === 'dependency' && owners.length === 1 && path.startsWith(installDir) && THIRD_PARTY.exec(path)?.[1]
    if (dependency) inDependency ??= { owner: owners[0], file: path.slice(installDir.length), dependency, caller, ...originAt(site) }
  }
  return inDependency
}

/**
 * Routes calls of a method through `around`. A Proxy keeps the function's own properties, such as promisify's.
 * @param {any} target
 * @param {string} name
 * @param {(args: any[], proceed: () => any, self: any) => any} around It may change `args` before it proceeds.
 */
export function intercept(target, name, around) {
  if (typeof target?.[name] !== 'function') return
  target[name] = new Proxy(target[name], {
    apply: (original, self, args) => around(args, () => Reflect.apply(original, self, args), self),
  })
}

/** @type {WeakMap<object, Set<string>>} */
const intercepted = new WeakMap()

/**
 * Intercepts a service's method where its class defines it, and so beneath any wrapper that a plugin puts on either.
 * @param {any} service
 * @param {string} name
 * @param {Parameters<typeof intercept>[2]} around
 */
export function interceptMethod(service, name, around) {
  let definer = service
  for (let at = service; at; at = Object.getPrototypeOf(at)) if (Object.hasOwn(at, name)) definer = at
  const names = intercepted.get(definer) ?? new Set()
  if (!names.has(name)) intercept(definer, name, around)
  intercepted.set(definer, names.add(name))
}
