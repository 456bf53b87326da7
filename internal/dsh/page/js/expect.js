// Looks for what the scenario's browser.expect and browser.smoke describe.

/** @typedef {{text?: string, selector?: string}} Expectation */

/** @type {Expectation[]} */
let expectations = []
/** @type {{seen: boolean, problem?: string}[]} */
let sightings = []

/** @param {string} text */
const squeeze = (text) => text.replace(/\s+/g, ' ').trim()

/**
 * @param {Element} element
 * @param {string} text
 */
function shows(element, text) {
  // innerText leaves out hidden text but applies text-transform, so the case may come from textContent.
  const visible = squeeze(element instanceof HTMLElement ? element.innerText : (element.textContent ?? ''))
  const written = squeeze(element.textContent ?? '')
  const matches = visible.includes(text) || (written.includes(text) && visible.toLowerCase().includes(text.toLowerCase()))
  return matches && (element.checkVisibility() || getComputedStyle(element).display === 'contents')
}

/** Notes what the page shows now, and reports whether nothing is left to wait for. */
function look() {
  for (const [index, { text, selector }] of expectations.entries()) {
    try {
      sightings[index].seen ||= [...document.querySelectorAll(selector ?? 'body')].some((e) => !text || shows(e, squeeze(text)))
    } catch (error) {
      sightings[index].problem = describeError(error).message
    }
  }
  return sightings.every(({ seen, problem }) => seen || problem)
}

/** @param {Expectation[]} list */
function watchExpectations(list) {
  expectations = list
  sightings = list.map(() => ({ seen: false }))
  void until(look)
}

/** @param {number} limitMs */
const awaitExpectations = (limitMs) => until(look, limitMs)

const turnStatus = document.createElement('div')
let expectedStatus = ''

/**
 * Adds the host's turn-status element.
 * @param {string} expected
 */
function addTurnStatus(expected) {
  expectedStatus = expected.trim()
  turnStatus.setAttribute('role', 'status')
  turnStatus.setAttribute('aria-live', 'polite')
  turnStatus.textContent = 'Deep diving...'
  document.body.append(turnStatus)
}

/** @param {number} limitMs */
const awaitTurnStatus = (limitMs) => until(() => turnStatus.textContent?.trim() === expectedStatus, limitMs)

const takeTurnStatus = () => (turnStatus.remove(), turnStatus.textContent ?? '')
