// The events that plugins listen to: how often each came, and the errors that the host only logged.
import { calledForHost } from './origin.js'
import { heldOfKind, hold } from './resources.js'

const WARNING_LEVEL = 2
const MOST = 100

/** @type {Map<string, number>} */
const dispatches = new Map()
/** @type {Map<string, number>} */
const failures = new Map()
/** @type {string[]} */
const warnings = []

/** @param {any} host */
export function watchListeners(host) {
  host.on('internal/listener', (/** @type {any} */ event, /** @type {unknown} */ listener) => {
    const held = () => Boolean(host.events._hooks?.[event]?.some((/** @type {any} */ hook) => hook.callback === listener))
    hold(() => {
      if (calledForHost()) return false
      dispatches.set(String(event), dispatches.get(String(event)) ?? 0)
      return { kind: 'listener', name: String(event), held }
    })
  }, { global: true })
  host.on('internal/dispatch', (/** @type {unknown} */ _mode, /** @type {string} */ event) => {
    const count = dispatches.get(event)
    if (count !== undefined) dispatches.set(event, count + 1)
  }, { global: true })
  host.logger?.exporter?.({
    levels: { default: WARNING_LEVEL },
    export(/** @type {any} */ { args: [text] }) {
      const event = typeof text === 'string' && /([\w-]+\/[\w/-]+)"? listener (?:threw|rejected): /.exec(text)?.[1]
      if (!event) return
      failures.set(event, (failures.get(event) ?? 0) + 1)
      if (warnings.length < MOST) warnings.push(text.slice(0, 1000))
    },
  })
}

export const takeWarnings = () => warnings.splice(0)

/** Lists the listeners of the host's events that plugins have attached now. */
export const hooks = () =>
  heldOfKind('listener')
    .filter(({ name }) => dispatches.has(name))
    .slice(0, MOST)
    .map(({ name, origin }) => ({ event: name, origin, dispatched: dispatches.get(name), failed: failures.get(name) }))
