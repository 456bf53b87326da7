// Says which of the names in a plugin's code this host has, so that two hosts can be compared.
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { isSea } from 'node:sea'

const SCOPE = '@deepseek-ai/'

/**
 * @param {any} host
 * @param {Record<'service' | 'member' | 'export' | 'event' | 'slot', string[]>} mentioned
 */
export async function surface(host, mentioned) {
  const entries = [...host.get('loader').entries()]
  /** @type {(name: string) => Promise<any>} Resolves a name as a plugin's import would. */
  const load = async (name) => (async () => entries.at(-1).parent.tree.import(name))().catch(() => ({}))
  const services = new Map(Reflect.ownKeys(host.reflect.store).map((key) => host.reflect.store[key]).map(({ name, value }) => [name, value]))
  const running = entries.filter(({ fiber, options }) => fiber && options.name.startsWith(SCOPE))
  const classes = classesByVariable(await Promise.all(running.map(({ options }) => load(options.name))))
  const quoted = quotedInHost([...mentioned.event, ...mentioned.slot])
  /** @type {Record<string, (name: string) => unknown>} */
  const has = {
    service: (name) => services.has(name),
    member(name) {
      const [owner, member] = name.split('.')
      return !(member in Object.prototype) && (hasMember(services.get(owner), member) || hasMember(classes.get(owner)?.prototype, member))
    },
    async export(name) {
      const [module, exported] = name.split('#')
      return exported in (await load(module))
    },
    event: (name) => quoted.has(name),
    slot: (name) => quoted.has(name),
  }
  const offered = []
  for (const [kind, names] of Object.entries(mentioned)) {
    for (const name of names) if (await has[kind](name)) offered.push({ kind, name })
  }
  return offered
}

/**
 * Code calls a Session `session`, which is all that tells whose member `session.events` is.
 * @param {any[]} modules
 */
function classesByVariable(modules) {
  const classes = modules.flatMap((module) => Object.entries(module)).filter(([name, value]) => /^[A-Z]/.test(name) && value?.prototype)
  return new Map(classes.map(([name, value]) => [name[0].toLowerCase() + name.slice(1), value]))
}

/**
 * A field is on no prototype, so the source of each class is asked too.
 * @param {any} owner An instance or a prototype.
 * @param {string} member
 */
function hasMember(owner, member) {
  const name = member.replaceAll('$', '\\$')
  const field = new RegExp(`\\bthis\\.${name} =|^\\t${name}( =|;)`, 'm')
  for (let at = owner; at instanceof Object; at = Object.getPrototypeOf(at)) {
    if (Object.hasOwn(at, member) || (Object.hasOwn(at, 'constructor') && field.test(String(at.constructor)))) return true
  }
  return false
}

/**
 * No table lists events or slots. One exists where the host's own code has its name in quotes.
 * @param {string[]} names
 */
function quotedInHost(names) {
  const found = new Set()
  for (const dir of names.length > 0 ? hostPackages() : []) {
    const lib = join(dir, 'lib')
    for (const file of existsSync(lib) ? readdirSync(lib).filter((name) => name.endsWith('.js')) : []) {
      const source = readFileSync(join(lib, file))
      for (const name of names) if (!found.has(name) && (source.includes(`"${name}"`) || source.includes(`'${name}'`))) found.add(name)
    }
  }
  return found
}

/** Follows the dependencies from the launcher's package, since no one folder holds them all in every layout. */
function hostPackages() {
  const real = (/** @type {string} */ path) => (isSea() ? path : realpathSync(path)) // an executable's own files have no real path
  let root = dirname(real(process.argv[1]))
  while (!existsSync(join(root, 'package.json')) && root !== dirname(root)) root = dirname(root)
  const dirs = new Set([root])
  for (const dir of dirs) {
    const file = join(dir, 'package.json')
    const { dependencies, peerDependencies } = JSON.parse(readFileSync(file, 'utf8'))
    for (const name of Object.keys({ ...dependencies, ...peerDependencies }).filter((other) => other.startsWith(SCOPE))) {
      const place = createRequire(file).resolve.paths(name)?.find((modules) => existsSync(join(modules, name, 'package.json')))
      if (place) dirs.add(real(join(place, name)))
    }
  }
  return dirs
}
