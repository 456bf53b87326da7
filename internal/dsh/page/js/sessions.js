// Moves between sessions as a user would.

const MOST_UNFOLDED = 100

let newSession = ''

/** @param {string} name */
const service = (name) => rootContext?.get(name)

/** Where a host has a service for navigation, the data services have none of it. */
const workspaceUi = () => service('uiWorkspace')

/** @param {string} id */
const openSession = (id) => (workspaceUi()?.openSession ? workspaceUi().openSession(id) : service('sessions').open(id))

/**
 * @param {{getSnapshot(): any, subscribe(listener: () => void): unknown}} store
 * @param {(snapshot: any) => boolean} condition
 */
function untilStore(store, condition) {
  return new Promise((resolve) => {
    const check = () => condition(store.getSnapshot()) && resolve(undefined)
    store.subscribe(check)
    check()
  })
}

/** @param {string} path */
async function openNewSession(path) {
  const workspaces = service('workspaces')
  // A first listing that arrived later would not have the new workspace in it.
  await untilStore(workspaces.list, ({ baselinesReady, phase }) => baselinesReady ?? phase !== 'pending')
  const { workspaceId } = await workspaces.create({ path })
  await untilStore(workspaces.list, ({ items }) => items.some((/** @type {any} */ item) => item.workspaceId === workspaceId))
  newSession = await (workspaceUi() ?? workspaces).connectWorkspace(workspaceId)
  openSession(newSession)
}

/** Lists the sessions that have messages, the latest first. */
function usedSessions() {
  return Object.entries(service('sessions').list.getSnapshot().byId)
    .filter(([, session]) => !session.blank)
    .toSorted(([, a], [, b]) => b.updatedAt - a.updatedAt)
    .map(([id]) => id)
}

/** @param {Filling} filling */
const needsMessages = ({ owner, name, draws }) => owner === subject && !draws && /^(conversation|tool)\./.test(name)

/** Only a session with messages has a header, views and a transcript. Reports whether one was needed and found. */
function openUsedSession() {
  const [used] = liveFillings().some(needsMessages) ? usedSessions() : []
  if (used) openSession(used)
  return Boolean(used)
}

/** @param {string} id Empty for the new one. */
async function showSession(id) {
  await leavePanes()
  if (id || newSession) openSession(id || newSession)
  await nextFrame()
  document.querySelector(PAGE_TAB_BUTTON)?.closest('button')?.click()
  while (finishFirstRunStep()) await nextFrame()
}

/** Opens the folded rows of the host's own in the transcript, and reports whether there were any. */
function unfoldHistory() {
  const folded = [...document.querySelectorAll('[data-chat-flow] [aria-expanded="false"]:not([aria-haspopup])')]
    .filter((row) => isHostPackage(fillingAround(row)?.owner ?? '') && row.checkVisibility())
    .slice(0, MOST_UNFOLDED)
  for (const row of folded) if (row instanceof HTMLElement) row.click()
  return folded.length > 0
}
