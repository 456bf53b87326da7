// Opens each settings section, panel and tab that holds a slot of the subject's.

/** @typedef {Filling[]} Pane The section or panel, and the tabs that lead to it, outermost first. */

const SECTION_SLOT = 'settings.section'
const VIEW_SLOT = 'conversation.view'
const PANEL_SLOT = 'main'
// The tabs of the right sidebar are kinds of document, which only their owner can open.
const TAB_SLOT = /^(?!sidebar\.).*\.tab$|^conversation\.view$/
const DETAIL_SLOT = /^plugins\.(bundle\.config|detail\.|item$)/
const SETTINGS_DIALOG = `[role="dialog"]:has([data-slot="${SECTION_SLOT}"])`
const SECTION_BUTTON = `${SETTINGS_DIALOG} nav button`
const SETTINGS_TAB_BUTTON = `${SETTINGS_DIALOG} [role="tab"]`
const PAGE_TAB_BUTTON = '[role="tab"]:not([role="dialog"] *)'

/** @type {Pane[]} */
const openedPanes = []

/** @param {Pane} pane */
const isInSettings = (pane) => pane[0].name === SECTION_SLOT

/** @param {Filling} filling */
const isPanel = (filling) => filling.name === PANEL_SLOT && idOf(filling) !== 'conversation'

/** @param {Filling} filling */
const needsClick = (filling) => filling.name === SECTION_SLOT || isPanel(filling) || TAB_SLOT.test(filling.name) || DETAIL_SLOT.test(filling.name)

/**
 * @param {Filling} filling
 * @returns {Pane} Empty for a slot that shows without a click.
 */
function paneOf(filling) {
  const pane = lineage(filling).filter(needsClick)
  // The settings dialog's own header and buttons show with any section.
  const needsDialog = pane.length === 0 && !filling.draws && filling.name.startsWith('settings.')
  return needsDialog ? liveFillings().filter(({ name }) => name === SECTION_SLOT).slice(0, 1) : pane
}

/**
 * Reports whether the page, as it is now, should lead to the pane.
 * @param {Pane} pane
 */
const isReachable = (pane) => pane.length > 0 && (isInSettings(pane) || isPanel(pane[0]) || Boolean(document.querySelector(PAGE_TAB_BUTTON)))

/**
 * Reports whether the filling is, or lies in, a pane that the host should have shown and did not.
 * Tabs within a plugin's own section open in whatever way that plugin likes, so they do not count.
 * @param {Filling} filling
 */
function isUnopened(filling) {
  const pane = isLive(filling) && !filling.draws ? paneOf(filling) : []
  return isReachable(pane) && pane.some((step) => !step.draws && !DETAIL_SLOT.test(step.name) && isHostPackage(parentOf(step)?.owner ?? ''))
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
  document.querySelector(`${SETTINGS_DIALOG} [data-slot="settings.close"]`)?.closest('button')?.click()
}

/** Some hosts have no button for it, but a menu that is handed the function. */
function openSettings() {
  const button = document.querySelector('[data-slot="settings.trigger"]')?.closest('button')
  if (button) button.click()
  else reactData(document.querySelector('[data-slot="settings.launcher"]') ?? {}, 'Fiber')?.return.memoizedProps.ownerProps.openSettings()
}

/** @param {Pane} pane */
async function openPane(pane) {
  if (isInSettings(pane)) openSettings()
  else closeSettings()
  // React commits a click in a microtask.
  await Promise.resolve()
  const tabButton = isInSettings(pane) ? SETTINGS_TAB_BUTTON : PAGE_TAB_BUTTON
  for (const filling of pane) {
    if (isPanel(filling)) await showPanel(idOf(filling))
    else if (DETAIL_SLOT.test(filling.name)) await showDetails(filling)
    else await select(filling, filling.name === SECTION_SLOT ? SECTION_BUTTON : tabButton)
  }
}

/** @param {string | null} key None for the conversation. */
async function showPanel(key) {
  service('layout')?.selectPanel?.(key)
  await nextFrame()
}

/**
 * Opens the page that the plugin manager has for the subject, or for an item of its.
 * @param {Filling} filling
 */
async function showDetails(filling) {
  const [attribute, name] = filling.name === 'plugins.item' ? ['item', idOf(filling)] : ['package', subject]
  const listTab = document.querySelector('[data-plugin-panel] [role="tab"]')
  if (listTab instanceof HTMLElement) listTab.click()
  await nextFrame()
  const card = document.querySelector(`[data-plugin-${attribute}="${CSS.escape(name)}"] button`)
  if (card instanceof HTMLElement) card.click()
  await nextFrame()
}

/** Opens one more pane and resolves to its name, or to '' when none is left. */
async function openNextPane() {
  const left = liveFillings()
    .filter(({ owner }) => owner === subject)
    .map(paneOf)
    // A panel lists its tabs and cards only once its data has come.
    .flatMap((pane) => (pane.length > 1 && isPanel(pane[0]) ? [pane.slice(0, 1), pane] : [pane]))
    .filter((pane) => isReachable(pane) && !openedPanes.some((opened) => opened.at(-1) === pane.at(-1)))
    .toSorted((a, b) => a.length - b.length)
  // A section may draw its tabs only once its data has come, so they are opened straight after it.
  const pane = left.find(([outermost]) => outermost === openedPanes.at(-1)?.[0]) ?? left[0]
  if (!pane) return ''
  openedPanes.push(pane)
  await openPane(pane)
  return paneNames()[openedPanes.length - 1]
}

const paneNames = () => openedPanes.map((pane) => pane[pane.length - 1]).map((filling) => idOf(filling) || filling.name)

/**
 * Goes to the session or the section that a pane lies in, and reports whether that has to load before the pane can open.
 * @param {number} index
 */
async function approachPane(index) {
  const pane = openedPanes[index] ?? []
  await leavePanes()
  if (pane[0]?.name === VIEW_SLOT) await showSession(usedSessions()[0] ?? '')
  else if (pane.length > 1) await openPane(pane.slice(0, 1))
  return pane[0]?.name === VIEW_SLOT || pane.length > 1
}

/** @param {number} index */
const reopenPane = (index) => openedPanes[index] && openPane(openedPanes[index])

/** Goes back to where the tour began, since a component may also crash as it is taken down. */
async function leavePanes() {
  closeSettings()
  if (openedPanes.some(([outermost]) => isPanel(outermost))) await showPanel(null)
  const firstTab = document.querySelector(PAGE_TAB_BUTTON)
  if (firstTab instanceof HTMLElement && !openedPanes.every(isInSettings)) firstTab.click()
  await nextFrame()
}
