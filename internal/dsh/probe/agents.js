// The agents that no plugin made: the probe's own, and those that the page opened.
import { randomUUID } from 'node:crypto'
import { importFromHost } from './host.js'
import { registerModel, SELECTION } from './model.js'
import { currentOrigin, interceptMethod } from './origin.js'

// Read before any plugin can change it.
export const WORKSPACE = process.cwd()

/** @type {Set<Promise<any>>} */
const handles = new Set()
/** @type {Promise<any> | undefined} */
let live
/** @type {{ agent?: any }} The live agent, once there is one. Under the web profile most tools exist only for an agent. */
export const scope = {}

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

/**
 * Creates a real agent that talks to the scripted model.
 * @param {any} host
 * @param {string} [presetId] By default, the host's default.
 */
export async function createAgent(host, presetId) {
  const [{ installModelSelection }] = await Promise.all([importFromHost('@deepseek-ai/dsh-agent'), registerModel(host)])
  const presets = host.get('agentPresets')
  const preset = (await presets?.resolve(presetId))?.id
  const { agent } = await host.get('agents').create({
    sessionId: `session-${randomUUID()}`,
    meta: { cwd: WORKSPACE, ...(preset && { agentPreset: preset }) },
    agentOptions: SELECTION,
    async setup(/** @type {any} */ agentCtx) {
      installModelSelection(agentCtx, { current: SELECTION, assembled: undefined })
      await presets?.mount(agentCtx, preset)
    },
  })
  await agent.whenIdle()
  return agent
}

/** @param {any} host */
export const liveAgent = (host) => (live ??= createAgent(host).then((agent) => (scope.agent = agent)))

/** What plugins attached to an agent ends with it, and is no leak of theirs. */
export async function disposeAgents() {
  const all = [...handles]
  handles.clear()
  live = scope.agent = undefined
  await Promise.allSettled(all.map(async (handle) => (await handle)?.dispose()))
}
