// A real agent, driven by a scripted model.
import { randomUUID } from 'node:crypto'
import { disposeAgents } from './agents.js'
import { failuresOf } from './failure.js'
import { executeTool, importFromHost } from './host.js'
import { scope, toolList } from './inventory.js'
import { heldOfKind } from './resources.js'

const PROVIDER = 'dsh-testkit'
const SELECTION = { provider: PROVIDER, model: 'scripted' }
/** Built-in tools that change nothing, in order of preference. */
const HARMLESS_CALLS = [
  { tool: 'job_list', arguments: {} },
  { tool: 'get_goal', arguments: {} },
  { tool: 'todo_write', arguments: { todos: [] } },
]
const MAX_TEXT = 1 << 20
const WARNING_LEVEL = 2
// Read before any plugin can change it.
const WORKSPACE = process.cwd()

/**
 * What is known of the call in progress.
 * @typedef {object} Call
 * @property {string} id
 * @property {string} tool
 * @property {unknown} arguments
 * @property {boolean} [requested] The scripted model got to ask for it.
 * @property {boolean} [dispatched] No policy stopped it on the way to the tool.
 * @property {any} [result]
 * @property {import('./failure.js').Failure[]} thrown By hooks, the tool or the turn.
 * @property {string[]} swallowed The host's warnings of listeners that failed without stopping it.
 */

/** @type {Call | undefined} */
let call
/** @type {Promise<any> | undefined} */
let created

/** @param {any} options */
async function* scriptedStream(options) {
  const asked = !options.purpose && !call?.requested ? call : undefined
  if (asked) asked.requested = true
  const block = asked
    ? { type: 'tool-call', id: asked.id, name: asked.tool, arguments: JSON.stringify(asked.arguments) }
    : { type: 'text', text: 'Done.' }
  yield { type: 'block-start', index: 0, blockType: block.type }
  yield asked
    ? { type: 'tool-call-delta', index: 0, id: block.id, name: block.name, argumentsDelta: block.arguments }
    : { type: 'text-delta', index: 0, text: block.text }
  yield { type: 'block-end', index: 0, block }
  yield { type: 'usage', usage: { inputTokens: 1, outputTokens: 1 } }
  yield { type: 'finish', reason: { kind: asked ? 'tool-calls' : 'stop' } }
}

/** @type {(host: any) => void} */
let watchCalls = (host) => {
  watchCalls = () => {}
  const first = { prepend: true, global: true }
  // The host turns a hook's error into text; the stack that names the plugin's line is only here.
  for (const event of ['tools/pre-execute', 'tools/execute', 'tools/post-execute']) {
    host.on(event, async (/** @type {any[]} */ ...args) => {
      const own = args[0].callId === call?.id ? call : undefined
      if (own && event === 'tools/execute') own.dispatched = true
      try {
        const decision = await args.at(-1)()
        if (decision === undefined) own?.thrown.push(...failuresOf(`a ${event} listener returned nothing instead of next()`))
        return decision
      } catch (error) {
        own?.thrown.push(...failuresOf(error))
        throw error
      }
    }, first)
  }
  host.on('tools/result', (/** @type {any} */ exec, /** @type {any} */ result) => {
    if (call && exec.callId === call.id) call.result = result
  }, first)
  host.on('agent/error', (/** @type {any} */ { error }) => void call?.thrown.push(...failuresOf(error)), first)
  host.logger?.exporter?.({
    levels: { default: WARNING_LEVEL },
    export(/** @type {any} */ { args: [text] }) {
      const failed = typeof text === 'string' && / listener (threw|rejected): /.test(text)
      if (failed && call && call.swallowed.length < 100) call.swallowed.push(text.slice(0, 1000))
    },
  })
  // Nobody is there to answer a prompt, so the probe says yes, and takes the first option.
  host.on('approval/request', async () => 'allowed-once', first)
  const questions = host.get('userQuestions')
  if (questions) {
    questions.ask = async (/** @type {any} */ request) => ({
      answers: request.questions.map((/** @type {any} */ { id, options }) => ({ id, selected: options?.length ? [options[0].label] : [] })),
    })
  }
}

/** @param {any} host */
async function createAgent(host) {
  const [{ LlmAdapter }, { installModelSelection }] = await Promise.all(['@deepseek-ai/dsh-llm', '@deepseek-ai/dsh-agent'].map(importFromHost))
  host.get('llm').registerAdapter([PROVIDER], Object.assign(new LlmAdapter(), { stream: scriptedStream }))
  const presets = host.get('agentPresets')
  const preset = (await presets?.resolve())?.id
  const handle = await host.get('agents').create({
    sessionId: `session-${randomUUID()}`,
    meta: { cwd: WORKSPACE, ...(preset && { agentPreset: preset }) },
    agentOptions: SELECTION,
    async setup(/** @type {any} */ agentCtx) {
      installModelSelection(agentCtx, { current: SELECTION, assembled: undefined })
      await presets?.mount(agentCtx, preset)
    },
  })
  await handle.agent.whenIdle()
  scope.agent = handle.agent
  return handle
}

/** @param {any} host */
export const liveAgent = async (host) => (await (created ??= createAgent(host))).agent

export async function endAgents() {
  created = scope.agent = undefined
  await disposeAgents()
}

/**
 * @param {any} host
 * @param {Call} next
 */
async function inTurn(host, next) {
  const agent = await liveAgent(host)
  const { createUserMessage } = await importFromHost('@deepseek-ai/dsh-llm')
  /** @type {any} */
  let reason
  const stopListening = host.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
    if (session.id === agent.session.id && event.type === 'turn/end') reason = event.data.reason
  }, { prepend: true, global: true })
  agent.followup(createUserMessage({ content: [{ type: 'text', text: `Call ${next.tool}.` }], source: { kind: 'user' } }))
  await agent.whenIdle()
  await host.get('sessions').flush(agent.session)
  stopListening()
  return { session: String(agent.session.id), ending: String(reason?.kind ?? ''), endingFailures: reason?.error ? failuresOf(reason.error) : [] }
}

/**
 * Makes one call: in a turn of its own, or, where turns do not work, straight through the tool pipeline.
 * @param {any} host
 * @param {{ tool: string, arguments?: unknown, direct?: boolean }} request
 */
export async function callTool(host, { tool, arguments: args, direct }) {
  watchCalls(host)
  /** @type {Call} */
  const current = (call = { id: `call-${randomUUID()}`, tool, arguments: args ?? {}, thrown: [], swallowed: [] })
  let turn = {}
  if (direct) {
    const agent = await liveAgent(host).catch(() => undefined)
    current.result = await executeTool(host, { callId: current.id, name: tool, arguments: current.arguments, agent, signal: new AbortController().signal })
  } else {
    turn = await inTurn(host, current)
  }
  const { result, requested, dispatched, thrown, swallowed } = current
  const text = result?.content?.map((/** @type {any} */ block) => block.text ?? '').join('\n') ?? ''
  const tooLarge = (JSON.stringify(result?.value)?.length ?? 0) > MAX_TEXT
  return {
    ...turn, tool, requested, dispatched, thrown, warnings: swallowed,
    hooks: heldOfKind('listener').slice(0, 100).map(({ name, origin }) => ({ event: name, origin })),
    answered: Boolean(result),
    isError: Boolean(result?.isError),
    errorCode: String(result?.error?.info?.code ?? ''),
    text: text.slice(0, MAX_TEXT),
    value: tooLarge ? '[larger than 1 MiB]' : result?.value,
  }
}

/**
 * A second copy of a host package shows only when one of the host's own tools runs.
 * @param {any} host
 * @param {{ direct: boolean }} how
 */
export async function callBuiltIn(host, { direct }) {
  await liveAgent(host)
  const builtIn = new Set(toolList(host).filter((tool) => !tool.origin).map((tool) => tool.name))
  return callTool(host, { ...(HARMLESS_CALLS.find(({ tool }) => builtIn.has(tool)) ?? HARMLESS_CALLS[0]), direct })
}
