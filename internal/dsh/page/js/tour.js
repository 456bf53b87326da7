// Moves through the page as a user would: into a session, and to each pane that holds a slot of the subject's.

const SECTION_SLOT = 'settings.section'
const DRAW_PATIENCE_MS = 2000
const TAB_SLOT = /\.tab$|^conversation\.view$/

/** @type {Filling[][]} The panes opened so far, each as the section and tabs that lead to it. */
const panes = []

const isMounted = () => Boolean(document.querySelector('[data-slot="root"], [data-slot-error="root"]'))

function bootScreenText() {
  const screen = document.querySelector('[data-dsh-boot]')
  return screen instanceof HTMLElement ? screen.innerText : ''
}

/** Resolves to whether the application came up, as soon as it has or has given up. */
async function awaitBoot() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'))
  const refused = navigation?.responseStatus >= 400
  await until(() => refused || isMounted() || /Failed to load/.test(document.querySelector('[data-dsh-boot]')?.textContent ?? ''))
  return isMounted()
}

/** @param {string} path */
async function openNewSession(path) {
  const workspaces = rootContext?.get('workspaces')
  // A first listing that arrived later would not have the new workspace in it.
  await new Promise((resolve) => {
    const check = () => workspaces.list.getSnapshot().baselinesReady !== false && resolve(undefined)
    workspaces.list.subscribe(check)
    check()
  })
  const { workspaceId } = await workspaces.create({ path })
  rootContext?.get('sessions').open(await workspaces.connectWorkspace(workspaceId))
}

/**
 * Only a session with messages has a header, views and a transcript. Reports whether one was needed and found.
 * @param {string} subject
 */
function openUsedSession(subject) {
  const needed = fillings.some(({ owner, name, rendered }) => owner === subject && !rendered && /^(conversation|tool)\./.test(name))
  const sessions = rootContext?.get('sessions')
  const used = Object.entries(sessions.list.getSnapshot().byId).find(([, session]) => !session.blank)
  if (needed && used) sessions.open(used[0])
  return Boolean(needed && used)
}

/**
 * Lists the filling after those that declare its slot, outermost first.
 * @param {Filling} filling
 * @returns {Filling[]}
 */
function lineage(filling) {
  const parent = fillings.slice(0, fillings.indexOf(filling)).findLast(({ entry }) => entry.children?.[filling.name])
  return parent ? [...lineage(parent), filling] : [filling]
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
 * Clicks the button that shows the filling. Labels may repeat or be no text, so the others are tried after.
 * @param {Filling} filling
 */
async function select(filling) {
  const selector = filling.name === SECTION_SLOT ? '[role="dialog"] nav button' : '[role="tab"]'
  const buttons = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)])
  const labelled = () => buttons().filter((button) => button.textContent?.trim() === labelOf(filling))
  // A busy page may draw the button, and then its pane, some time after the click that leads to it.
  await until(() => labelled().length > 0, DRAW_PATIENCE_MS)
  const [likeliest] = labelled()
  for (const button of new Set([...labelled(), ...buttons()])) {
    button.click()
    await (button === likeliest ? until(() => filling.rendered, DRAW_PATIENCE_MS) : nextFrame())
    if (filling.rendered) return
  }
}

/** @param {Filling[]} pane */
async function openPane(pane) {
  const trigger = document.querySelector('[data-slot="settings.trigger"]')?.closest('button')
  const isOpen = trigger?.getAttribute('aria-expanded') === 'true'
  const inSettings = pane[0].name === SECTION_SLOT
  if (inSettings && !isOpen) trigger?.click()
  if (!inSettings && isOpen) document.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape' }))
  await Promise.resolve()
  for (const filling of pane) await select(filling)
}

/**
 * Opens one more pane and resolves to its name, or to '' when none is left.
 * @param {string} subject
 */
async function openNextPane(subject) {
  for (const filling of fillings.filter(({ owner }) => owner === subject)) {
    const pane = lineage(filling).filter(({ name }) => name === SECTION_SLOT || TAB_SLOT.test(name))
    // The settings dialog's own header and buttons show with any section.
    if (pane.length === 0 && !filling.rendered && filling.name.startsWith('settings.')) {
      pane.push(...fillings.filter(({ name }) => name === SECTION_SLOT).slice(0, 1))
    }
    const last = pane.at(-1)
    if (!last || panes.some((seen) => seen.at(-1) === last)) continue
    if (pane[0].name !== SECTION_SLOT && !document.querySelector('[role="tab"]')) continue
    panes.push(pane)
    await openPane(pane)
    return String(last.entry.options.id || last.name)
  }
  return ''
}

/** @param {number} index */
const reopenPane = (index) => openPane(panes[index])

// Without a GPU, the boot screen's spinner and the blur behind dialogs cost a good part of the visit.
const thrift = new CSSStyleSheet()
thrift.replaceSync('[data-dsh-boot] * { animation: none !important } [role="presentation"] > * { backdrop-filter: none !important }')
document.adoptedStyleSheets.push(thrift)
