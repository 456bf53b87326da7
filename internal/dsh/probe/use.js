// Uses each kind of thing that a plugin registers as the host does.
import { createAgent, liveAgent, scope } from './agents.js'
import { runDeferredWork } from './clock.js'
import { failuresOf } from './failure.js'
import { guessEach } from './guess.js'
import { importFromHost } from './host.js'
import { skillLookup } from './offers.js'
import { guessRoute } from './routes.js'
import { guessRpc } from './rpc.js'
import { guessTools } from './tools.js'
import { runTurn } from './turn.js'

/** @type {Record<string, (host: any, guess: import('./guess.js').Guess, signal: AbortSignal) => Promise<Partial<import('./guess.js').Outcome> | void>>} */
const users = {
  route: guessRoute,
  'RPC method': async (host, guess, signal) => guessRpc(host, scope.agent, guess, signal),
  async command(host, { name, input }, signal) {
    try {
      if (!(await host.get('commands').execute(scope.agent, input, [], signal))) return { outcome: 'unreached', why: 'the host does not know it' }
    } catch (/** @type {any} */ error) {
      if (String(error?.message).startsWith(`command "${name}"`)) return { refused: error.message }
      throw error
    }
  },
  async skill(host, { name }, signal) {
    try {
      if (!(await host.get('skills').get(name, { ...skillLookup(), signal }))) return { outcome: 'unreached', why: 'its provider gave nothing for it' }
    } catch (/** @type {any} */ error) {
      if (/^(loaded )?skill "/.test(error?.message)) return { refused: error.message }
      throw error
    }
  },
  async 'model provider'(host, { name: provider }, signal) {
    const [model] = await host.get('llm').listModels(provider)
    const { createUserMessage } = await importFromHost('@deepseek-ai/dsh-llm')
    const messages = [createUserMessage({ content: [{ type: 'text', text: 'Hello.' }], source: { kind: 'user' } })]
    for await (const chunk of host.get('llm').stream({ provider, model: model?.id ?? 'sample', messages, signal })) {
      if (chunk.reason?.failure) return { failures: failuresOf(chunk.reason.failure) }
    }
  },
  async preset(host, { name }) {
    const agent = await createAgent(host, name).catch((/** @type {unknown} */ error) => ({ failures: failuresOf(error) }))
    if (agent.failures) return { refused: agent.failures[0].message, failures: agent.failures }
    const { thrown, endingFailures } = await runTurn(host, agent, 'Hello.')
    return { failures: [...thrown, ...endingFailures] }
  },
}

/**
 * Makes guesses of one kind, and lets the work that they put off run, so that a late exit is still theirs.
 * @param {any} host
 * @param {{ kind: string, guesses: import('./guess.js').Guess[], direct: boolean }} request
 */
export async function use(host, { kind, guesses, direct }) {
  const agent = await liveAgent(host)
  const outcomes = kind === 'tool' ? await guessTools(host, guesses, direct) : await guessEach(guesses, (guess, signal) => users[kind](host, guess, signal))
  await runDeferredWork()
  return { outcomes, session: kind === 'tool' && !direct ? String(agent.session.id) : '' }
}
