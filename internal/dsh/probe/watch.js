// Starts every watcher that needs nothing of the host's. Both preloads run it before the host's first line.
import module from 'node:module'
import { commands, send } from './channel.js'
import { useVirtualTime } from './clock.js'
import { startCoverage } from './coverage.js'
import { watchEffects } from './effects.js'
import { failuresOf } from './failure.js'
import { currentGuess } from './guess.js'
import { watchPlugins } from './origin.js'
import { watchResources } from './resources.js'
import { expectRow } from './row.js'
import { watchTimers } from './timers.js'

/** @typedef {{ installDir: string, plugins: string[], isControl: boolean, virtualTime: boolean, coverage: boolean }} Start */

function reportFatalErrors() {
  process.on('uncaughtExceptionMonitor', (error) => send({ fatal: failuresOf(error), guessing: currentGuess() }))
  process.on('unhandledRejection', (error) => {
    // Being the only listener must not keep alive a host that would have crashed.
    if (process.listenerCount('unhandledRejection') === 1) throw error
    send({ fatal: failuresOf(error), guessing: currentGuess() })
  })
}

/** The control records where each specifier leads, which tells later runs what to load ahead. */
function recordModules() {
  /** @type {Record<string, string>} */
  const urls = {}
  module.registerHooks({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context)
      urls[specifier] = resolved.url
      return resolved
    },
  })
  commands.modules = () => urls
}

export function watchProcess() {
  // As on a terminal. Node would queue what a pipe cannot take at once, and lose it in a crash.
  for (const stream of [process.stdout, process.stderr]) /** @type {any} */ (stream)._handle?.setBlocking(true)
  watchTimers()
  watchResources()
  watchEffects()
  module.syncBuiltinESMExports()
  reportFatalErrors()
}

/** @param {Start} request */
export function start({ installDir, plugins, isControl, virtualTime, coverage }) {
  if (virtualTime) useVirtualTime()
  if (coverage) startCoverage()
  watchPlugins(installDir, plugins)
  if (!isControl) return
  recordModules()
  expectRow()
}
