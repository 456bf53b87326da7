// Runs the plugin's code on guessed input: marked, so that what follows from it can be told, and never for long.
import { AsyncLocalStorage } from 'node:async_hooks'
import { setTimeout } from 'node:timers/promises'
import { send } from './channel.js'
import { failuresOf } from './failure.js'

/**
 * @typedef {object} Guess
 * @property {number} id
 * @property {string} name
 * @property {any} input
 *
 * @typedef {object} Outcome
 * @property {number} id
 * @property {'done' | 'cancelled' | 'unreached'} outcome
 * @property {string} [why] It was not reached.
 * @property {import('./failure.js').Failure[]} [failures]
 * @property {string} [refused] The host's objection to what the plugin returned.
 * @property {boolean} [readInput]
 * @property {boolean} [hadEffects]
 */

// Both count only the time in which this process had nothing to do, so that a busy machine cancels nothing.
const IDLE_BEFORE_NEXT_MS = 200
const IDLE_BEFORE_CANCEL_MS = 3000
// Taken before it is intercepted, so that the probe's own waits are not recorded.
const delay = setTimeout

/** @type {AsyncLocalStorage<number>} */
const context = new AsyncLocalStorage()

/** The id of the guess that the running code follows from. What the page asks for has the id 0. */
export const currentGuess = () => context.getStore()

/** @type {Set<number | undefined>} */
const withEffects = new Set()

/** Notes that the current guess, if there is one, has done something that a scenario would have to allow. */
export const noteEffect = () => void withEffects.add(currentGuess())

/** @type {<T>(id: number, action: () => T) => T} */
export const asGuess = (id, action) => context.run(id, action)

/**
 * @param {Promise<unknown>} promise
 * @param {number} idleMs
 */
export async function settlesWithin(promise, idleMs) {
  const idle = () => performance.eventLoopUtilization().idle
  const settled = promise.then(() => true, () => true)
  for (const before = idle(); idle() - before < idleMs; ) if (await Promise.race([settled, delay(25, false)])) return true
  return false
}

/**
 * Starts one guess. `slow` says when the next may start without it, and `outcome` comes at the latest when it is cancelled.
 * @param {number} id
 * @param {(signal: AbortSignal) => Promise<Partial<Outcome> | void>} action
 */
export function startGuess(id, action) {
  send({ guessing: id })
  const cancel = new AbortController()
  const finished = asGuess(id, async () => action(cancel.signal)).catch((error) => ({ failures: failuresOf(error) }))
  /** @type {Promise<Outcome>} */
  const outcome = settlesWithin(finished, IDLE_BEFORE_CANCEL_MS).then(async (inTime) => {
    if (inTime) return { id, outcome: 'done', ...(await finished), hadEffects: withEffects.has(id) }
    asGuess(id, () => cancel.abort())
    return { id, outcome: 'cancelled' }
  })
  return { outcome, slow: settlesWithin(finished, IDLE_BEFORE_NEXT_MS).then((inTime) => !inTime) }
}

/**
 * Makes the guesses one after another, except that none waits for a slow one.
 * @param {Guess[]} guesses
 * @param {(guess: Guess, signal: AbortSignal) => Promise<Partial<Outcome> | void>} use
 */
export async function guessEach(guesses, use) {
  const outcomes = []
  for (const guess of guesses) {
    const { outcome, slow } = startGuess(guess.id, (signal) => use(guess, signal))
    outcomes.push(outcome)
    await slow
  }
  return Promise.all(outcomes)
}
