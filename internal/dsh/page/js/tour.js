// Waits for the page to boot, and moves into a session as a user would.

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
  const needed = liveFillings().some(({ owner, name, draws }) => owner === subject && !draws && /^(conversation|tool)\./.test(name))
  const sessions = rootContext?.get('sessions')
  const used = Object.entries(sessions.list.getSnapshot().byId).find(([, session]) => !session.blank)
  if (needed && used) sessions.open(used[0])
  return Boolean(needed && used)
}

// Without a GPU, the boot screen's spinner and the blur behind dialogs cost a good part of the visit.
const thrift = new CSSStyleSheet()
thrift.replaceSync('[data-dsh-boot] * { animation: none !important } [role="presentation"] > * { backdrop-filter: none !important }')
document.adoptedStyleSheets.push(thrift)
