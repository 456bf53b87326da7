// More of what users do than one turn: several turns, awkward text, a second session, each preset, and a compaction.
import { createAgent, liveAgent } from './agents.js'
import { failuresOf } from './failure.js'
import { FIRST, runTurn } from './turn.js'

const AWKWARD_TEXT = '# 你好，世界 👋\n\nFill in {{name}} and ${HOME}, 100% "as is":\n\n```js\nconst a = { b: [1] } // <i>C:\\tmp</i>\n```'
// A summary must be shorter than what it replaces.
const LONG_TEXT = 'Keep this in mind. '.repeat(200)

/** @type {Map<string, Set<string>>} */
const messageIds = new Map()
/** @type {Set<string>} */
const repeatedIds = new Set()

/**
 * The page keys a session's messages by their ids, and cannot show a history that has one twice.
 * @param {any} host
 */
export function watchMessageIds(host) {
  host.on('session/event', (/** @type {any} */ session, /** @type {any} */ { type, data, surfaceOp = 'append' }) => {
    if (type !== 'user/message' || surfaceOp !== 'append' || data?.id === undefined) return
    const ids = messageIds.get(session.id) ?? new Set()
    if (ids.has(data.id)) repeatedIds.add(String(data.id))
    messageIds.set(session.id, ids.add(data.id))
  }, FIRST)
}

/**
 * @param {any} host
 * @param {{ presets: string[] }} request The presets that the host has by itself.
 */
export async function converse(host, { presets }) {
  /** @type {object[]} */
  const turns = []
  /**
   * @param {string} what
   * @param {() => Promise<any>} agentOf
   * @param {string} text
   */
  async function say(what, agentOf, text) {
    turns.push({ what, call: await agentOf().then((agent) => runTurn(host, agent, text)).catch((error) => ({ refusal: failuresOf(error) })) })
  }
  /** @type {Promise<any> | undefined} */
  let created
  const second = () => (created ??= createAgent(host))
  const compacted = async () => {
    await host.get('commands')?.execute(await second(), '/compact', [], new AbortController().signal)
    return second()
  }
  await say('A second turn', () => liveAgent(host), 'And what next?')
  await say('A turn whose message has braces, Chinese and Markdown', () => liveAgent(host), AWKWARD_TEXT)
  await say('A turn after such a message', () => liveAgent(host), 'Thank you.')
  await say('A turn in a second live session', second, LONG_TEXT)
  await say('A turn after a compaction', compacted, 'Go on.')
  const usual = host.get('agentPresets')?.defaultId
  for (const preset of presets.filter((id) => id !== usual)) await say(`A turn under the preset "${preset}"`, () => createAgent(host, preset), 'Hello.')
  return { turns, repeatedIds: [...repeatedIds].slice(0, 20) }
}
