// Tells from the call stack which plugin is doing something, and on which line.
import { fileURLToPath } from 'node:url'
import util from 'node:util'

/**
 * @typedef {object} Origin
 * @property {string} owner The plugin's package.
 * @property {string} file Inside that package.
 * @property {number} line
 * @property {number} column
 * @property {'plugin' | 'dependency' | 'host' | 'node'} caller Whose code made the call itself.
 * @property {boolean} atImport Whether a module was being evaluated, which happens once in a process.
 */

const probeDir = new URL('.', import.meta.url).href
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

/** @returns {Origin | undefined} Nothing when no plugin is on the stack. */
export function currentOrigin() {
  if (owners.length === 0) return undefined
  const sites = callSites()
  /** @type {Origin['caller'] | undefined} */
  let caller
  for (const site of sites) {
    // Node's bundled fetch keeps timers and sockets of its own; the rest of Node acts for whoever called it.
    if (site.scriptName.startsWith('node:internal/deps/')) caller ??= 'node'
    if (site.scriptName.startsWith('node:')) continue
    const path = pathOf(site)
    const owner = owners.find((name) => path.startsWith(`${installDir}${name}/`))
    const file = owner && path.slice(installDir.length + owner.length + 1)
    const isOwn = owner && file && !file.startsWith('node_modules/')
    caller ??= isOwn ? 'plugin' : path.startsWith(installDir) ? 'dependency' : 'host'
    if (isOwn) {
      const atImport = sites.some((other) => other.scriptName.startsWith('node:internal/modules/'))
      return { owner, file, line: site.lineNumber, column: site.columnNumber, caller, atImport }
    }
  }
  return undefined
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
