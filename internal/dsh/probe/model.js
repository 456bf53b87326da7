// The scripted model. It answers as DeepSeek's does, with reasoning and usage figures, and refuses what DeepSeek's API refuses.
import { importFromHost } from './host.js'

export const SELECTION = { provider: 'dsh-testkit', model: 'scripted' }

const REPLY = 'Done. **结果** is ready:\n\n- one\n- `two`'
const BYTES_PER_TOKEN = 4

/** @type {{ calls: { id: string, tool: string, arguments: unknown, requested?: boolean }[] }} What the model asks for at its next step. */
export const script = { calls: [] }

/**
 * Names what is wrong with the order of a request's tool calls and results.
 * @param {any[]} messages
 */
export function flawOf(messages) {
  /** @type {Set<string>} */
  const open = new Set()
  for (const message of messages) {
    const blocks = Array.isArray(message.content) ? message.content : []
    const results = [message, ...blocks].map((part) => part?.toolCallId).filter(Boolean)
    const stray = results.find((id) => !open.delete(id))
    if (stray) return 'a tool result that answers no tool call before it'
    if (results.length === 0 && open.size > 0) break
    for (const block of blocks) if (block?.type === 'tool-call') open.add(block.id)
  }
  return open.size > 0 ? 'a tool call that its result does not follow' : ''
}

/** @param {any} options */
async function* stream(options) {
  const flaw = flawOf(options.messages ?? [])
  if (flaw) throw Object.assign(new Error(`DeepSeek's API refuses a request with ${flaw}`), { code: 'INVALID_REQUEST' })
  const calls = options.purpose ? [] : script.calls.splice(0)
  /** @type {any[]} */
  const blocks = calls.map((call) => ((call.requested = true), { type: 'tool-call', id: call.id, name: call.tool, arguments: JSON.stringify(call.arguments) }))
  if (blocks.length === 0) blocks.push({ type: 'text', text: REPLY })
  for (const [index, block] of [{ type: 'reasoning', text: 'Let me see what is asked.' }, ...blocks].entries()) {
    yield { type: 'block-start', index, blockType: block.type }
    yield block.type === 'tool-call'
      ? { type: 'tool-call-delta', index, id: block.id, name: block.name, argumentsDelta: block.arguments }
      : { type: `${block.type}-delta`, index, text: block.text }
    yield { type: 'block-end', index, block }
  }
  const tokens = (/** @type {unknown} */ value) => Math.ceil(JSON.stringify(value ?? '').length / BYTES_PER_TOKEN)
  yield { type: 'usage', usage: { inputTokens: tokens(options.messages), outputTokens: tokens(blocks) + 6, cacheReadTokens: tokens(options.system), reasoningTokens: 6 } }
  yield { type: 'finish', reason: { kind: calls.length > 0 ? 'tool-calls' : 'stop' } }
}

/** @type {Promise<void> | undefined} */
let registered

/** @param {any} host */
export const registerModel = (host) =>
  (registered ??= importFromHost('@deepseek-ai/dsh-llm').then(({ LlmAdapter }) => {
    host.get('llm').registerAdapter([SELECTION.provider], Object.assign(new LlmAdapter(), { stream }))
  }))
