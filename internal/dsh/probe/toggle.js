// Switches a plugin's rows off and on in the running host, as the settings page does.
import { timersLeftBy } from './clock.js'
import { failuresOf } from './failure.js'
import { failedChildren, rowsOf, serviceList } from './inventory.js'
import { resourcesLeftBy } from './resources.js'
import { nextTurn } from './timers.js'

/**
 * @param {any} host
 * @param {{ owner: string, rows: string[] }} request
 */
export async function toggle(host, { owner, rows }) {
  const loader = host.get('loader')
  const entries = [...loader.entries()].filter((entry) => rows.includes(entry.options.id) && !entry.disabled && !entry.options.group)
  /** @param {boolean} disabled */
  async function switchTo(disabled) {
    try {
      await Promise.all(entries.map((entry) => entry.update({ disabled })))
      await loader.await()
      await nextTurn()
      return []
    } catch (error) {
      return failuresOf(error)
    }
  }
  // Cordis logs what a disposer throws, and goes on.
  /** @type {import('./failure.js').Failure[]} */
  const logged = []
  const stopListening = host.logger?.exporter?.({
    export: (/** @type {any} */ { args }) => void (args[0] instanceof Error && logged.length < 20 && logged.push(...failuresOf(args[0]))),
  })
  const offFailures = await switchTo(true)
  stopListening?.()
  const off = {
    logged,
    rowsWhileOff: await rowsOf(host),
    servicesWhileOff: serviceList(host),
    left: [...(await resourcesLeftBy(owner)), ...(await timersLeftBy(owner))].slice(0, 1000),
  }
  const onFailures = await switchTo(false)
  return { ...off, offFailures, onFailures, rows: await rowsOf(host), failedChildren: await failedChildren(host) }
}
