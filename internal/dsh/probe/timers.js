// The timers of plugins, each with a way to fire it before its time.
import { AsyncResource } from 'node:async_hooks'
import timers from 'node:timers'
import promiseTimers from 'node:timers/promises'
import { calledForHost, currentOrigin, intercept } from './origin.js'

/**
 * @typedef {object} Timer
 * @property {import('./origin.js').Origin} origin
 * @property {string} line Where it was set, which a loop has in common.
 * @property {number} delay
 * @property {number} due By the virtual clock.
 * @property {boolean} repeats
 * @property {number} fired How often.
 * @property {() => boolean} pending
 * @property {() => boolean} referenced
 * @property {(around: (run: () => void) => void) => void} [fire] Absent for one that only real time can fire.
 */

// Taken before they are intercepted, so that the probe's own waits are not recorded.
export const { setTimeout: delay, setImmediate: nextTurn } = promiseTimers
export const realNow = performance.now.bind(performance)

/** How far the virtual clock is ahead of the real one. */
export const clock = { ahead: 0, now: () => realNow() + clock.ahead }

/** @type {Set<Timer>} */
const known = new Set()
/** @type {Map<string, number>} How often the timers of each line have fired. */
export const rounds = new Map()

export function pendingTimers() {
  for (const timer of known) if (!timer.pending()) known.delete(timer)
  return [...known]
}

/**
 * @param {unknown} wait
 * @param {boolean} repeats
 * @returns {Timer | undefined}
 */
function track(wait, repeats) {
  const origin = currentOrigin()
  if (!origin || origin.caller === 'node') return undefined
  const ms = Math.max(Number(wait) || 1, 1)
  const line = `${origin.owner}/${origin.file}:${origin.line}:${origin.column}`
  const timer = { origin, line, delay: ms, due: clock.now() + ms, repeats, fired: 0, pending: () => true, referenced: () => true }
  known.add(timer)
  return timer
}

/** @param {Timer} timer */
function markFired(timer) {
  timer.fired++
  timer.due = clock.now() + timer.delay
  rounds.set(timer.line, (rounds.get(timer.line) ?? 0) + 1)
}

/**
 * @param {Timer} timer
 * @param {any} handle
 * @param {() => void} callback
 */
function follow(timer, handle, callback) {
  timer.pending = () => !handle._destroyed
  timer.referenced = () => handle.hasRef()
  const refresh = handle.refresh.bind(handle)
  let refreshed = false
  Object.defineProperty(handle, 'refresh', {
    configurable: true,
    writable: true,
    value: () => ((refreshed = true), (timer.due = clock.now() + timer.delay), known.add(timer), refresh()),
  })
  // The host's own deadlines keep real time, even where a plugin's call set them.
  if (calledForHost()) return
  timer.fire = AsyncResource.bind((/** @type {(run: () => void) => void} */ around) => {
    refreshed = false
    around(callback)
    if (timer.repeats) refresh()
    else if (!refreshed) clearTimeout(handle)
  })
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
        follow(timer, handle, () => args[0].apply(handle, args.slice(2)))
        return handle
      })
    }
  }
  intercept(promiseTimers, 'setTimeout', ([wait, value], proceed) => {
    const timer = track(wait, false)
    if (!timer) return proceed()
    const early = Promise.withResolvers()
    if (!calledForHost()) timer.fire = () => early.resolve(value)
    return Promise.race([proceed(), early.promise]).finally(() => (markFired(timer), known.delete(timer)))
  })
  intercept(promiseTimers, 'setInterval', (args, proceed) => {
    const timer = track(args[0], true)
    return timer ? watchTicks(timer, proceed()) : proceed()
  })
}
