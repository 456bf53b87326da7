// Waiting on the page's own events. The timers are taken before a plugin can replace them.

const startTimer = setTimeout.bind(window)
const requestFrame = requestAnimationFrame.bind(window)

/**
 * Resolves after the next paint, and so after the effects that React runs for it.
 * @returns {Promise<void>}
 */
function nextFrame() {
  return new Promise((resolve) => requestFrame(() => startTimer(resolve)))
}

/**
 * Resolves to true once the document meets the condition, or to false at the limit.
 * @param {() => unknown} condition
 * @param {number} [limitMs] None by default.
 * @returns {Promise<boolean>}
 */
function until(condition, limitMs) {
  return new Promise((resolve) => {
    if (condition()) return resolve(true)
    const observer = new MutationObserver(() => condition() && finish(true))
    /** @param {boolean} met */
    const finish = (met) => {
      observer.disconnect()
      resolve(met)
    }
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true })
    if (limitMs !== undefined) startTimer(() => finish(Boolean(condition())), limitMs)
  })
}
