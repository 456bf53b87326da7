// The Cordis row that the worker appends with --patch. It reports facts about the host; the worker judges them.
import { disposeAgents, liveAgent } from './agents.js'
import { commands, release, send } from './channel.js'
import { passDay, runDeferredWork } from './clock.js'
import { converse, watchMessageIds } from './conversation.js'
import { takeCoverage } from './coverage.js'
import { failuresOf } from './failure.js'
import { entryUrl, importLauncher, openSession, rootOf } from './host.js'
import { inventory, watchRegistrations } from './inventory.js'
import { guessWindow, takeRouteErrors } from './routes.js'
import { sandboxBackend } from './sandbox.js'
import { surface } from './surface.js'
import { delay, pendingTimers } from './timers.js'
import { toggle } from './toggle.js'
import { callBuiltIn, callTool } from './tools.js'
import { use } from './use.js'

export const name = 'dsh-testkit-probe'

const LAUNCHER_GRACE_MS = 5000
// Only idle time counts, so that a busy machine is not taken for a host that never loads the row.
const LONGEST_IDLE_MS = 6000
const SHORT_TIMER_MS = 3000
const ACTIVE = 2

let applied = false
let booted = false

/** @param {any} ctx */
export function apply(ctx) {
  applied = true
  try {
    attach(ctx)
  } catch (error) {
    send({ detached: `the probe fails in it with "${failuresOf(error)[0].message}"` })
  }
}

/** @param {any} ctx */
function attach(ctx) {
  const host = rootOf(ctx)
  watchRegistrations(host)
  watchMessageIds(host)
  Object.assign(commands, {
    inventory: () => inventory(host, booted),
    hasShortTimer: () => pendingTimers().some((timer) => !timer.fired && timer.delay <= SHORT_TIMER_MS),
    sandbox: () => sandboxBackend(host),
    entryUrl: () => entryUrl(host),
    surface: (/** @type {any} */ mentioned) => surface(host, mentioned),
    settle: runDeferredWork,
    agent: async () => void (await liveAgent(host)),
    callBuiltIn: (/** @type {any} */ request) => callBuiltIn(host, request),
    call: (/** @type {any} */ request) => callTool(host, request),
    converse: (/** @type {any} */ request) => converse(host, request),
    use: (/** @type {any} */ request) => use(host, request),
    guessWindow: (/** @type {boolean} */ open) => void (guessWindow.open = open),
    routeErrors: takeRouteErrors,
    passDay,
    coverage: takeCoverage,
    openSession: (/** @type {string} */ id) => openSession(host, id),
    toggle: async (/** @type {any} */ request) => (await disposeAgents(), toggle(host, request)),
  })
  announceWhenBooted(ctx, ctx.get('loader').await.bind(ctx.get('loader'))).catch(release) // the host reports its own failure
}

/**
 * The loader also settles on a tree that is being rolled back, and the launcher still has checks to make after it.
 * @param {any} ctx
 * @param {() => Promise<unknown>} awaitLoader
 */
async function announceWhenBooted(ctx, awaitLoader) {
  const launched = importLauncher()
  // A launcher that only warns leaves the loader rejected, and one that awaits the host's whole life never settles.
  const settled = delay(0).then(awaitLoader).catch(() => {})
  await Promise.race([launched, settled.then(() => delay(LAUNCHER_GRACE_MS))])
  await settled
  booted = ctx.fiber.state === ACTIVE
  if (booted) send({ ready: true })
  else release()
}

/** Says so when the host runs on without ever loading this row. */
export function expectRow() {
  const idle = () => performance.eventLoopUtilization().idle
  const before = idle()
  const watch = setInterval(() => {
    if (!applied && idle() - before < LONGEST_IDLE_MS) return
    clearInterval(watch)
    if (!applied) send({ detached: 'it does not load the row that --patch adds' })
  }, 500).unref()
}
