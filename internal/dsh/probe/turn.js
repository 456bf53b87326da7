// One agent turn, and what plugins' hooks do to it.
import { randomUUID } from 'node:crypto'
import { failuresOf } from './failure.js'
import { executeTool, importFromHost } from './host.js'
import { script } from './model.js'
import { hooks, takeWarnings } from './listeners.js'

/**
 * A tool call that the scripted model asks for.
 * @typedef {object} Call
 * @property {string} id
 * @property {string} tool
 * @property {unknown} arguments
 * @property {(exec: any, next: () => Promise<any>) => Promise<any>} [around] Takes over from the dispatch on.
 * @property {boolean} [requested] The scripted model got to ask for it.
 * @property {boolean} [dispatched] No policy stopped it on the way to the tool.
 * @property {any} [result]
 * @property {import('./failure.js').Failure[]} thrown By hooks or by the tool.
 */

export const FIRST = { prepend: true, global: true }

/** @type {Map<string, Call>} */
export const calls = new Map()

/**
 * @param {string} tool
 * @param {unknown} args
 */
export function newCall(tool, args) {
  /** @type {Call} */
  const call = { id: `call-${randomUUID()}`, tool, arguments: args ?? {}, thrown: [] }
  calls.set(call.id, call)
  return call
}

/** @type {(host: any) => void} */
let watchCalls = (host) => {
  watchCalls = () => {}
  // The host turns a hook's error into text; the stack that names the plugin's line is only here.
  for (const event of ['tools/pre-execute', 'tools/execute', 'tools/post-execute']) {
    host.on(event, async (/** @type {any[]} */ ...args) => {
      const call = calls.get(args[0].callId)
      if (call && event === 'tools/execute') call.dispatched = true
      if (call?.around && event === 'tools/execute') return call.around(args[0], args.at(-1))
      try {
        const decision = await args.at(-1)()
        if (decision === undefined) call?.thrown.push(...failuresOf(`a ${event} listener returned nothing instead of next()`))
        return decision
      } catch (error) {
        call?.thrown.push(...failuresOf(error))
        throw error
      }
    }, FIRST)
  }
  host.on('tools/result', (/** @type {any} */ exec, /** @type {any} */ result) => void Object.assign(calls.get(exec.callId) ?? {}, { result }), FIRST)
  // Nobody is there to answer a prompt, so the probe says yes, and takes the first option.
  host.on('approval/request', async () => 'allowed-once', FIRST)
  const questions = host.get('userQuestions')
  if (questions) {
    questions.ask = async (/** @type {any} */ request) => ({
      answers: request.questions.map((/** @type {any} */ { id, options }) => ({ id, selected: options?.length ? [options[0].label] : [] })),
    })
  }
}

/**
 * Sends a user's message, has the model ask for the calls, and waits for the turn to end.
 * @param {any} host
 * @param {any} agent
 * @param {string} text
 * @param {Call[]} [wanted]
 */
export async function runTurn(host, agent, text, wanted = []) {
  watchCalls(host)
  const { createUserMessage } = await importFromHost('@deepseek-ai/dsh-llm')
  /** @type {any} */
  let reason
  /** @type {import('./failure.js').Failure[]} */
  const thrown = []
  const listeners = [
    host.on('agent/error', (/** @type {any} */ event) => void (event.agent?.id === agent.id && thrown.push(...failuresOf(event.error))), FIRST),
    host.on('session/event', (/** @type {any} */ session, /** @type {any} */ event) => {
      if (session.id === agent.session.id && event.type === 'turn/end') reason = event.data.reason
    }, FIRST),
  ]
  try {
    script.calls = [...wanted]
    agent.followup(createUserMessage({ content: [{ type: 'text', text }], source: { kind: 'user' } }))
    await agent.whenIdle()
    await host.get('sessions').flush(agent.session)
  } finally {
    script.calls = []
    for (const stop of listeners) stop()
  }
  const endingFailures = reason?.error ? failuresOf(reason.error) : []
  return { session: String(agent.session.id), ending: String(reason?.kind ?? ''), endingFailures, thrown, ...heard() }
}

const heard = () => ({ hooks: hooks(), warnings: takeWarnings() })

/**
 * Makes a call straight through the tool pipeline, for where turns do not work.
 * @param {any} host
 * @param {any} agent
 * @param {Call} call
 */
export async function callDirectly(host, agent, call) {
  watchCalls(host)
  call.result = await executeTool(host, { callId: call.id, name: call.tool, arguments: call.arguments, agent, signal: new AbortController().signal })
  return { thrown: [], ...heard() }
}
