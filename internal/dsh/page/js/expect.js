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

/**
 * Adds the host's turn-status element, and resolves to what it reads in the end.
 * @param {string} expected
 * @param {number} limitMs
 */
async function runSmoke(expected, limitMs) {
  const element = document.createElement('div')
  element.setAttribute('role', 'status')
  element.setAttribute('aria-live', 'polite')
  element.textContent = 'Deep diving...'
  document.body.append(element)
  await until(() => element.textContent?.trim() === expected.trim(), limitMs)
  return element.textContent ?? ''
}
