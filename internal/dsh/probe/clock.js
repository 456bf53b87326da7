// Lets time pass for plugins. Their timers fire in order; where time is virtual, each as soon as no real work is under way.
import { AsyncLocalStorage } from 'node:async_hooks'
import { intercept } from './origin.js'
import { hasWorkOutside } from './resources.js'
import { clock, delay, nextTurn, pendingTimers, realNow, rounds } from './timers.js'

/** @typedef {import('./timers.js').Timer} Timer */

const SOON_MS = 3000
const DAY_MS = 25 * 3_600_000
// A line that has run this often is a polling loop, and its next round shows nothing new.
const ENOUGH_ROUNDS = 5
// After this many rounds it is taken never to end; retries give up sooner.
const ENDLESS_ROUNDS = 20
// Bounds one passing of time. A timer that makes the process wait counts as several.
const MOST_FIRINGS = 1500
const WEIGHT_OF_A_WAIT = 25

let isVirtual = false
/** @type {AsyncLocalStorage<boolean>} Set in what follows from a timer that fired early, which alone sees the later date. */
const inFuture = new AsyncLocalStorage()

export const useVirtualTime = () => void (isVirtual = true)

/** @type {() => void} */
let shiftDates = () => {
  shiftDates = () => {}
  const shift = () => (inFuture.getStore() ? clock.ahead : 0)
  intercept(Date, 'now', (_, proceed) => proceed() + Math.floor(shift()))
  intercept(performance, 'now', (_, proceed) => proceed() + shift())
  Date.prototype.constructor = globalThis.Date = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length > 0 ? args : [Date.now()], target),
  })
}

/** Gives file and look-up requests that are under way a moment to finish, so that their errors surface. Reports whether there were any. */
async function drainRequests() {
  const isBusy = () => process.getActiveResourcesInfo().some((name) => /Req/.test(name))
  await nextTurn()
  const wasBusy = isBusy()
  for (const deadline = realNow() + 1000; realNow() < deadline && isBusy(); ) await nextTurn()
  return wasBusy
}

/** @param {Timer[]} timers */
const earliest = (timers) => timers.reduce((first, timer) => (timer.due < first.due ? timer : first))

/**
 * Fires timers while `isWanted` picks a pending one. None is passed over on the way, since it may be what keeps a later one from firing.
 * @param {(timer: Timer) => boolean} isWanted
 * @returns {Promise<boolean>} Whether all that were wanted have fired.
 */
async function passTime(isWanted) {
  const deadline = realNow() + SOON_MS + 1000
  for (let spent = 0; ; spent++) {
    if (rounds.size > 0 && (await drainRequests())) spent += WEIGHT_OF_A_WAIT
    const pending = pendingTimers()
    const wanted = pending.filter(isWanted)
    if (wanted.length === 0) return true
    const [goal, next] = [earliest(wanted), earliest(pending)]
    const onTheWay = pending.reduce((sum, { repeats, due, delay: period }) => sum + (repeats ? Math.max(goal.due - due, 0) / period : 0), 0)
    if (spent + onTheWay > MOST_FIRINGS) return false
    const early = pending.filter((timer) => timer.fire)
    const mustWait = !isVirtual || !goal.fire || hasWorkOutside() || (!next.fire && next.delay <= SOON_MS && !next.repeats)
    if (!mustWait) {
      await fire(earliest(early))
    } else if (realNow() > deadline || (goal.due - clock.now() > SOON_MS && (!isVirtual || !goal.fire || hasWorkOutside({ lasting: true })))) {
      return false
    } else {
      await delay(Math.min(Math.max(next.due - clock.now(), 0) + 1, 20))
      spent--
    }
  }
}

/** @param {Timer} timer */
async function fire(timer) {
  shiftDates()
  clock.ahead += Math.max(timer.due - clock.now(), 0)
  // In a turn of its own, so that what it throws is uncaught, as it would be at its time.
  setImmediate(() => timer.pending() && timer.fire?.((run) => inFuture.run(true, run)))
  await nextTurn()
}

/**
 * @param {number} horizonMs
 * @returns {(timer: Timer) => boolean}
 */
function unseenWithin(horizonMs) {
  const end = clock.now() + horizonMs
  return (timer) => timer.fired === 0 && timer.delay <= horizonMs && timer.due <= end && (rounds.get(timer.line) ?? 0) < ENOUGH_ROUNDS
}

/** Resolves once the work that plugins put off by 3 s or less has run; at once when there is none. */
export const runDeferredWork = async () => void (await passTime(unseenWithin(SOON_MS)))

/** Lets a day pass, as far as there is anything new to see in it. Lists the timers that did not get to fire. */
export async function passDay() {
  const isUnseen = unseenWithin(DAY_MS)
  await passTime((timer) => Boolean(timer.fire) && (isUnseen(timer) || (timer.repeats && timer.fired < 2 && timer.delay <= DAY_MS)))
  return pendingTimers().filter((timer) => timer.fire && !rounds.has(timer.line)).slice(0, 100).map(describe)
}

/** @param {Timer} timer */
const describe = (timer) => ({ kind: timer.repeats ? 'interval' : 'timeout', name: `${timer.delay} ms`, origin: timer.origin, referenced: timer.referenced() })

/**
 * Lists the timers that a plugin itself still has pending.
 * They get to run on: a loop shows by arming itself again, and an interval may end itself once it sees the plugin gone.
 * @param {string} owner
 */
export async function timersLeftBy(owner) {
  const left = () => pendingTimers().filter(({ origin }) => origin.owner === owner && origin.caller !== 'host')
  const atFirst = left().map((timer) => ({ timer, described: describe(timer), before: rounds.get(timer.line) ?? 0 }))
  const roundsOf = new Map(atFirst.map(({ timer, before }) => [timer.line, () => (rounds.get(timer.line) ?? 0) - before]))
  const roundsSince = (/** @type {Timer} */ timer) => roundsOf.get(timer.line)?.() ?? Infinity
  const canRace = (/** @type {Timer} */ timer) => isVirtual && timer.fire && !timer.origin.guessed && !hasWorkOutside()
  const enough = (/** @type {Timer} */ timer) => (canRace(timer) ? ENDLESS_ROUNDS : Number(timer.delay <= SOON_MS && (timer.repeats || rounds.has(timer.line))))
  await passTime((timer) => roundsSince(timer) < (timer.repeats ? Math.min(enough(timer), ENOUGH_ROUNDS) : enough(timer)))

  const running = new Set(left().map((timer) => timer.line))
  return atFirst.flatMap(({ timer, described, before }) => {
    const isLoop = running.has(timer.line) && (timer.repeats || roundsSince(timer) >= Math.max(enough(timer), 1))
    if (isLoop) return [{ ...described, kind: 'interval' }]
    // A short loop that has seen the plugin gone has ended.
    return timer.repeats || (before > 0 && timer.delay <= SOON_MS && !running.has(timer.line)) ? [] : [described]
  })
}
