// The agents that no plugin made: the probe's own, and those that the page opened.
import { currentOrigin, interceptMethod } from './origin.js'

/** @type {Set<Promise<any>>} */
const handles = new Set()

/** @param {any} agents */
export function watchAgents(agents) {
  for (const method of ['create', 'resume']) {
    interceptMethod(agents, method, (_, proceed) => {
      const handle = proceed()
      if (!currentOrigin(method)) handles.add(Promise.resolve(handle).catch(() => undefined))
      return handle
    })
  }
}

/** What plugins attached to an agent ends with it, and is no leak of theirs. */
export async function disposeAgents() {
  const all = [...handles]
  handles.clear()
  await Promise.allSettled(all.map(async (handle) => (await handle)?.dispose()))
}
