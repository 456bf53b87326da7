// The timers of plugins: work that they put off, and what they leave ticking.
import timers from 'node:timers'
import promiseTimers from 'node:timers/promises'
import { currentOrigin, intercept } from './origin.js'

/**
 * @typedef {object} Timer
 * @property {import('./origin.js').Origin} origin
 * @property {number} delay
 * @property {number} due
 * @property {boolean} repeats
 * @property {boolean} fired
 * @property {() => boolean} pending
 * @property {() => boolean} referenced
 */

const LONGEST_WAIT_MS = 3000
// A line that has run this often is a polling loop, and its next round shows nothing new.
const ENOUGH_ROUNDS = 5

// Taken before they are intercepted, so that the probe's own waits are not recorded.
export const { setTimeout: delay, setImmediate: nextTurn } = promiseTimers

/** @type {Set<Timer>} */
const known = new Set()
/** @type {Map<string, number>} */
const rounds = new Map()

/** @param {Timer} timer */
const siteOf = ({ origin }) => `${origin.owner}/${origin.file}:${origin.line}:${origin.column}`

/**
 * @param {unknown} wait
 * @param {boolean} repeats
 * @returns {Timer | undefined}
 */
function track(wait, repeats) {
  const origin = currentOrigin()
  if (!origin || origin.caller === 'node') return undefined
  const ms = Math.max(Number(wait) || 1, 1)
  const timer = { origin, delay: ms, due: performance.now() + ms, repeats, fired: false, pending: () => true, referenced: () => true }
  known.add(timer)
  return timer
}

/** @param {Timer} timer */
function markFired(timer) {
  timer.fired = true
  rounds.set(siteOf(timer), (rounds.get(siteOf(timer)) ?? 0) + 1)
  if (timer.repeats) timer.due = performance.now() + timer.delay
  else known.delete(timer)
}

/**
 * @param {Timer} timer
 * @param {AsyncIterable<unknown>} ticks
 */
async function* watchTicks(timer, ticks) {
  try {
    for await (const tick of ticks) {
      markFired(timer)
      yield tick
    }
  } finally {
    known.delete(timer)
  }
}

export function watchTimers() {
  for (const name of ['setTimeout', 'setInterval']) {
    for (const target of [globalThis, timers]) {
      intercept(target, name, (args, proceed) => {
        const timer = typeof args[0] === 'function' && track(args[1], name === 'setInterval')
        if (!timer) return proceed()
        intercept(args, '0', (_, run) => (markFired(timer), run()))
        const handle = proceed()
        timer.pending = () => !handle._destroyed
        timer.referenced = () => handle.hasRef()
        return handle
      })
    }
  }
  intercept(promiseTimers, 'setTimeout', (args, proceed) => {
    const timer = track(args[0], false)
    return timer ? proceed().finally(() => markFired(timer)) : proceed()
  })
  intercept(promiseTimers, 'setInterval', (args, proceed) => {
    const timer = track(args[0], true)
    return timer ? watchTicks(timer, proceed()) : proceed()
  })
}

const pendingTimers = () => [...known].filter((timer) => timer.pending())

/** @param {Timer[]} list */
async function waitFor(list) {
  const due = list.reduce((first, timer) => Math.min(first, timer.due), Infinity)
  await delay(Math.max(due - performance.now(), 0) + 1)
}

/** Gives file and look-up requests that are under way a moment to finish, so that their errors surface. */
async function drainRequests() {
  const deadline = performance.now() + 250
  do await nextTurn()
  while (performance.now() < deadline && process.getActiveResourcesInfo().some((name) => /Req/.test(name)))
}

/** Resolves once the work that plugins put off by 3 s or less has run; at once when there is none. */
export async function runDeferredWork() {
  const deadline = performance.now() + LONGEST_WAIT_MS
  for (;;) {
    if (rounds.size > 0) await drainRequests()
    const waiting = pendingTimers().filter(
      (timer) =>
        !timer.fired &&
        timer.delay <= LONGEST_WAIT_MS &&
        timer.due <= deadline &&
        ((rounds.get(siteOf(timer)) ?? 0) < ENOUGH_ROUNDS || timer.delay > 1000),
    )
    if (waiting.length === 0 || performance.now() > deadline + 1000) return
    await waitFor(waiting)
  }
}

/**
 * Lists the timers that a plugin itself still has pending.
 * A short one gets one more round: a loop shows by arming itself again, and an interval may end itself once it sees the plugin gone.
 * @param {string} owner
 */
export async function timersLeftBy(owner) {
  const left = () => pendingTimers().filter(({ origin }) => origin.owner === owner && origin.caller !== 'host')
  const suspects = left().filter((timer) => timer.delay <= LONGEST_WAIT_MS && (timer.repeats || rounds.has(siteOf(timer))))
  for (const timer of suspects) timer.fired = false
  const deadline = performance.now() + LONGEST_WAIT_MS + 1000
  for (let waiting = suspects; waiting.length > 0 && performance.now() < deadline; ) {
    await waitFor(waiting)
    await drainRequests()
    waiting = waiting.filter((timer) => !timer.fired && timer.pending())
  }
  const looping = new Set(suspects.filter((timer) => timer.fired).map(siteOf))
  return left().map((timer) => ({
    kind: timer.repeats || looping.has(siteOf(timer)) ? 'interval' : 'timeout',
    name: `${timer.delay} ms`,
    origin: timer.origin,
    referenced: timer.referenced(),
  }))
}
