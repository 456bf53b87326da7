// Calls tools: one that a scenario declares, one of the host's own, or a batch of guesses.
import { liveAgent } from './agents.js'
import { failuresOf } from './failure.js'
import { startGuess } from './guess.js'
import { toolList } from './inventory.js'
import { intercept } from './origin.js'
import { callDirectly, calls, newCall, runTurn } from './turn.js'

/** Built-in tools that change nothing, in order of preference. */
const HARMLESS_CALLS = [
  { tool: 'job_list', arguments: {} },
  { tool: 'get_goal', arguments: {} },
  { tool: 'todo_write', arguments: { todos: [] } },
]
const MAX_TEXT = 1 << 20

const watched = new WeakSet()

/**
 * The host turns a tool's error into text too, so its stack is caught on the way.
 * @param {any} definition
 */
function watchBody(definition) {
  if (!definition || watched.has(definition) || Object.isFrozen(definition)) return
  watched.add(definition)
  intercept(definition, 'execute', async ([, exec], proceed) => {
    try {
      return await proceed()
    } catch (error) {
      calls.get(exec?.callId)?.thrown.push(...failuresOf(error))
      throw error
    }
  })
}

/** @param {any} result */
const textOf = (result) => String(result?.content?.map((/** @type {any} */ block) => block.text ?? '').join('\n') ?? '').slice(0, MAX_TEXT)

/** @param {any} result */
const codeOf = (result) => String(result?.error?.info?.code ?? '')

/**
 * Makes one call: in a turn of its own, or, where turns do not work, straight through the tool pipeline.
 * @param {any} host
 * @param {{ tool: string, arguments?: unknown, direct?: boolean, builtIn?: boolean }} request
 */
export async function callTool(host, { tool, arguments: args, direct, builtIn }) {
  const agent = direct ? await liveAgent(host).catch(() => undefined) : await liveAgent(host)
  const call = newCall(tool, args)
  if (!builtIn) watchBody(host.get('tools').get?.(tool, agent))
  const turn = direct ? await callDirectly(host, agent, call) : await runTurn(host, agent, `Call ${tool}.`, [call])
  const { result, requested, dispatched } = call
  calls.delete(call.id)
  const tooLarge = (JSON.stringify(result?.value)?.length ?? 0) > MAX_TEXT
  return {
    ...turn, tool, requested, dispatched,
    thrown: [...call.thrown, ...turn.thrown],
    answered: Boolean(result),
    isError: Boolean(result?.isError),
    errorCode: codeOf(result),
    text: textOf(result),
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
  return callTool(host, { ...(HARMLESS_CALLS.find(({ tool }) => builtIn.has(tool)) ?? HARMLESS_CALLS[0]), direct, builtIn: true })
}

/**
 * @param {import('./turn.js').Call} call
 * @param {any} result
 * @returns {Partial<import('./guess.js').Outcome>}
 */
function outcomeOf(call, result) {
  const message = String(result?.error?.message ?? textOf(result))
  if (!result?.isError) return {}
  if (codeOf(result) === 'INVALID_TOOL_OUTPUT') return { refused: message }
  if (['UNKNOWN_TOOL', 'INVALID_ARGS'].includes(codeOf(result))) return { outcome: 'unreached', why: message }
  return { failures: call.thrown.length > 0 ? call.thrown : failuresOf(message) }
}

/**
 * Has the model ask for all the guesses in one turn. The turn goes on without a call that is slow.
 * @param {any} host
 * @param {import('./guess.js').Guess[]} guesses
 * @param {boolean} direct
 */
export async function guessTools(host, guesses, direct) {
  const agent = await liveAgent(host)
  /** @type {Map<number, Promise<import('./guess.js').Outcome>>} */
  const outcomes = new Map()
  const wanted = guesses.map(({ id, name, input }) => {
    watchBody(host.get('tools').get?.(name, agent))
    const call = newCall(name, input)
    call.around = async (exec, next) => {
      /** @type {Promise<any> | undefined} */
      let result
      const { outcome, slow } = startGuess(id, async (signal) => {
        exec.signal = AbortSignal.any([exec.signal, signal])
        return outcomeOf(call, await (result = next()))
      })
      outcomes.set(id, outcome)
      if (await slow) throw new Error('The tool is still running.')
      return result
    }
    return call
  })
  if (direct) for (const call of wanted) await callDirectly(host, agent, call)
  else await runTurn(host, agent, 'Try your tools.', wanted)
  const all = await Promise.all(guesses.map(({ id }, i) => outcomes.get(id) ?? { id, outcome: 'unreached', why: textOf(wanted[i].result) || 'the turn ended before it' }))
  for (const call of wanted) calls.delete(call.id)
  return all
}
