// Opens each settings section and tab that holds a slot of the subject's.

/** @typedef {Filling[]} Pane The section and the tabs that lead to it, outermost first. */

const SECTION_SLOT = 'settings.section'
const TAB_SLOT = /\.tab$|^conversation\.view$/
const SETTINGS_DIALOG = `[role="dialog"]:has([data-slot="${SECTION_SLOT}"])`
const SECTION_BUTTON = `${SETTINGS_DIALOG} nav button`
const SETTINGS_TAB_BUTTON = `${SETTINGS_DIALOG} [role="tab"]`
const PAGE_TAB_BUTTON = '[role="tab"]:not([role="dialog"] *)'

/** @type {Pane[]} */
const openedPanes = []

/** @param {Pane} pane */
const isInSettings = (pane) => pane[0].name === SECTION_SLOT

/**
 * @param {Filling} filling
 * @returns {Pane} Empty for a slot that shows without a click.
 */
function paneOf(filling) {
  const pane = lineage(filling).filter(({ name }) => name === SECTION_SLOT || TAB_SLOT.test(name))
  // The settings dialog's own header and buttons show with any section.
  const needsDialog = pane.length === 0 && !filling.draws && filling.name.startsWith('settings.')
  return needsDialog ? liveFillings().filter(({ name }) => name === SECTION_SLOT).slice(0, 1) : pane
}

/**
 * Reports whether the page, as it is now, should lead to the pane.
 * @param {Pane} pane
 */
const isReachable = (pane) => pane.length > 0 && (isInSettings(pane) || Boolean(document.querySelector(PAGE_TAB_BUTTON)))

/**
 * Reports whether the filling is, or lies in, a pane that the host should have shown and did not.
 * Tabs within a plugin's own section open in whatever way that plugin likes, so they do not count.
 * @param {Filling} filling
 */
function isUnopened(filling) {
  const pane = isLive(filling) && !filling.draws ? paneOf(filling) : []
  return isReachable(pane) && pane.some((step) => !step.draws && isHostPackage(parentOf(step)?.owner ?? ''))
}

/** @param {Filling} filling */
function labelOf({ entry: { options } }) {
  try {
    return String((typeof options.label === 'function' ? options.label() : options.label) ?? options.id).trim()
  } catch {
    return String(options.id)
  }
}

/**
 * Clicks the button that shows the filling. Labels may repeat or be no text, so all the others are tried after.
 * @param {Filling} filling
 * @param {string} selector
 */
async function select(filling, selector) {
  const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)])
  const labelled = buttons.filter((button) => button.textContent?.trim() === labelOf(filling))
  // When the label leaves doubt, only a new drawing shows that the button was the right one.
  const earlierDraws = labelled.length === 1 ? 0 : filling.draws
  for (const button of [...labelled, ...buttons]) {
    button.click()
    await nextFrame()
    if (filling.draws > earlierDraws) return
  }
}

function closeSettings() {
  if (document.querySelector(SETTINGS_DIALOG)) document.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))
}

/** @param {Pane} pane */
async function openPane(pane) {
  if (isInSettings(pane)) document.querySelector('[data-slot="settings.trigger"]')?.closest('button')?.click()
  else closeSettings()
  // React commits a click in a microtask.
  await Promise.resolve()
  const tabButton = isInSettings(pane) ? SETTINGS_TAB_BUTTON : PAGE_TAB_BUTTON
  for (const filling of pane) await select(filling, filling.name === SECTION_SLOT ? SECTION_BUTTON : tabButton)
}

/**
 * Opens one more pane and resolves to its name, or to '' when none is left.
 * @param {string} subject
 */
async function openNextPane(subject) {
  const left = liveFillings()
    .filter(({ owner }) => owner === subject)
    .map(paneOf)
    .filter((pane) => isReachable(pane) && !openedPanes.some((opened) => opened.at(-1) === pane.at(-1)))
    .toSorted((a, b) => a.length - b.length)
  // A section may draw its tabs only once its data has come, so they are opened straight after it.
  const pane = left.find(([outermost]) => outermost === openedPanes.at(-1)?.[0]) ?? left[0]
  if (!pane) return ''
  openedPanes.push(pane)
  await openPane(pane)
  const { name, entry } = pane[pane.length - 1]
  return String(entry.options.id || name)
}

/** @param {number} index */
const reopenPane = (index) => openPane(openedPanes[index])

/** Goes back to where the tour began, since a component may also crash as it is taken down. */
async function leavePanes() {
  closeSettings()
  const firstTab = document.querySelector(PAGE_TAB_BUTTON)
  if (firstTab instanceof HTMLElement && !openedPanes.every(isInSettings)) firstTab.click()
  await nextFrame()
}
