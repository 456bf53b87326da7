// Waits for the subject's short timers, such as a debounce, so that a fast machine sees what a slow one does.

const LONGEST_TIMER_MS = 600
// A line that has been waited for this often is a loop or an animation.
const ENOUGH_WAITS = 3

/** @type {Map<number, string>} The line that set each pending timer. */
const pendingTimers = new Map()
/** @type {Map<string, number>} */
const timerWaits = new Map()

window.setTimeout = new Proxy(window.setTimeout, {
  apply(set, _self, args) {
    const id = Reflect.apply(set, window, args)
    const delay = Number(args[1]) || 0
    const place = subject && delay <= LONGEST_TIMER_MS && caller()
    if (place && isInClient(subject, place)) {
      pendingTimers.set(id, String(place.line))
      startTimer(() => pendingTimers.delete(id), delay)
    }
    return id
  },
})

window.clearTimeout = new Proxy(window.clearTimeout, {
  apply: (clear, _self, args) => (pendingTimers.delete(args[0]), Reflect.apply(clear, window, args)),
})

/**
 * Resolves after the next paint, to whether it has waited for a timer as well.
 * @param {boolean} hasTime
 */
async function catchUp(hasTime) {
  await nextFrame()
  const awaited = [...pendingTimers].filter(([, line]) => hasTime && (timerWaits.get(line) ?? 0) < ENOUGH_WAITS)
  for (const line of new Set(awaited.map(([, site]) => site))) timerWaits.set(line, (timerWaits.get(line) ?? 0) + 1)
  while (awaited.some(([id]) => pendingTimers.has(id))) await nextFrame()
  return awaited.length > 0
}
