// The methods that plugins offer to their clients: on a channel of their own, or as remote methods of a service.
import { importFromHost } from './host.js'
import { currentOrigin, intercept, interceptMethod } from './origin.js'
import { watchHandling } from './routes.js'

const MOST_ENDPOINTS = 50
// A channel has one handler, which tells its endpoints apart by comparing their names.
const COMPARED_NAME = /(?:\bcase\s*|(?:endpoint|method|\b\w)\s*===?\s*)["'`]([\w./-]+)["'`]/g

/** @type {Map<string, { handler: Function, origin: import('./origin.js').Origin }>} */
const channels = new Map()

/** @param {any} connection */
export function watchChannels(connection) {
  interceptMethod(connection, 'register', (args, proceed) => {
    const [, channel, handler] = args
    const origin = currentOrigin()
    if (!origin || typeof handler !== 'function') return proceed()
    channels.set(channel, { handler, origin })
    intercept(args, '2', ([endpoint], handle) => watchHandling({ kind: 'RPC method', name: `${channel}/${endpoint}`, origin }, handle, () => true))
    return proceed()
  })
}

/** @param {any} gateway */
export function watchGateway(gateway) {
  interceptMethod(gateway, 'invoke', ([{ namespace, method, args }], proceed) =>
    watchHandling({ kind: 'RPC method', name: `${namespace}/${method}`, origin: undefined }, proceed, () => Object.keys(args ?? {}).length > 0))
}

/**
 * @param {any} host
 * @param {{ value: any, fiber: any }[]} services
 */
export async function rpcOffers(host, services) {
  const onChannels = [...channels].flatMap(([channel, { handler, origin }]) => {
    const endpoints = new Set([...String(handler).matchAll(COMPARED_NAME)].map((match) => match[1]))
    return [...endpoints].slice(0, MOST_ENDPOINTS).map((endpoint) => ({ kind: 'RPC method', name: `${channel}/${endpoint}`, origin }))
  })
  if (!host.get('typertGateway')) return onChannels
  const { remoteMethods } = await importFromHost('@deepseek-ai/dsh-typert-protocol')
  const remote = services.filter(({ value }) => value?.typertRemote?.namespace).flatMap(({ value, fiber }) =>
    remoteMethods(value).map((/** @type {any} */ { method, exportName }) => (
      { kind: 'RPC method', name: `${value.typertRemote.namespace}/${exportName ?? method}`, row: fiber?.entry?.options.id })))
  return [...onChannels, ...remote]
}

/**
 * Gives a parameter the first of some plain values that its schema takes.
 * @param {any} parameter
 * @param {any} agent
 */
function argumentFor({ source, codec }, agent) {
  if (source !== 'json') return agent.session.id
  return [{}, 'sample', 1, false, []].find((value) => codec.schema?.safeParse?.(value).success) ?? {}
}

/**
 * @param {any} host
 * @param {any} agent
 * @param {import('./guess.js').Guess} guess
 * @param {AbortSignal} signal
 * @returns {Promise<Partial<import('./guess.js').Outcome>>}
 */
export async function guessRpc(host, agent, { name }, signal) {
  const channel = [...channels.keys()].find((path) => name.startsWith(`${path}/`))
  if (channel) return (await channels.get(channel)?.handler(name.slice(channel.length + 1), {}, signal), {})
  const gateway = host.get('typertGateway')
  const [namespace, method] = name.split('/')
  try {
    const { parameters, invocation } = gateway.resolveDescriptor(namespace, method, name)
    const args = Object.fromEntries(parameters.map((/** @type {any} */ parameter) => [parameter.wire, argumentFor(parameter, agent)]))
    if (invocation.kind === 'context') args[invocation.wire] = agent.session.id
    await gateway.invoke({ namespace, method, args, signal })
    return {}
  } catch (/** @type {any} */ error) {
    if (error?.name !== 'TypertGatewayError') throw error
    return String(error.code).endsWith('result-invalid') ? { refused: error.message } : { outcome: 'unreached', why: error.message }
  }
}
