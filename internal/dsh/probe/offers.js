// Lists what the host offers besides tools and routes, and who registered it.
import { scope, WORKSPACE } from './agents.js'
import { settlesWithin } from './guess.js'
import { SELECTION } from './model.js'
import { currentOrigin, interceptMethod } from './origin.js'
import { rpcOffers } from './rpc.js'

const LONGEST_LISTING_MS = 1000

/** @type {Map<string, import('./origin.js').Origin>} */
const origins = new Map()

/**
 * Returns a watcher that notes which plugin registers which names of a kind.
 * @param {string} kind
 * @param {string} method
 * @param {(first: any) => unknown[]} namesOf
 */
export const watchNames = (kind, method, namesOf) => (/** @type {any} */ service) =>
  interceptMethod(service, method, ([first], proceed) => {
    const origin = currentOrigin(method)
    const result = proceed()
    if (origin) for (const name of namesOf(first)) origins.set(`${kind} ${name}`, origin)
    return result
  })

export const skillLookup = () => ({ cwd: WORKSPACE, scope: scope.agent })

/** @type {Record<string, (host: any) => Promise<{ name: string, takesInput?: boolean }[] | undefined>>} */
const listers = {
  command: async (host) => host.get('commands')?.list(scope.agent).map((/** @type {any} */ { name, input }) => ({ name, takesInput: Boolean(input) })),
  skill: async (host) => (await host.get('skills')?.list(skillLookup()))?.map((/** @type {any} */ { name }) => ({ name })),
  'model provider': async (host) => host.get('llm')?.listProviders().map((/** @type {any} */ { id }) => ({ name: id })).filter((/** @type {any} */ { name }) => name !== SELECTION.provider),
  preset: async (host) => (await host.get('agentPresets')?.list())?.map((/** @type {any} */ { id }) => ({ name: id })),
}

/**
 * What only an agent has is listed once there is one. A kind that cannot be listed is left out.
 * @param {any} host
 * @param {{ value: any, fiber: any }[]} services
 */
export async function offers(host, services) {
  if (!scope.agent) return []
  const lists = Object.entries(listers).map(async ([kind, list]) =>
    ((await list(host)) ?? []).map((offer) => ({ kind, ...offer, origin: origins.get(`${kind} ${offer.name}`) })))
  const inTime = await Promise.all([...lists, rpcOffers(host, services)].map(async (list) => ((await settlesWithin(list, LONGEST_LISTING_MS)) ? list.catch(() => []) : [])))
  return inTime.flat()
}
