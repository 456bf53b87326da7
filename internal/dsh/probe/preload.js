// Loaded with --import, before the host's first line. It holds the host back until the worker says "start",
// so that the host's own modules can load while the plugin is still being packed and installed.
import module from 'node:module'
import { isMainThread } from 'node:worker_threads'
import { commands, listen, send } from './channel.js'
import { watchEffects } from './effects.js'
import { failuresOf } from './failure.js'
import { watchPlugins } from './origin.js'
import { watchResources } from './resources.js'
import { watchTimers } from './timers.js'
import './row.js'

function reportFatalErrors() {
  process.on('uncaughtExceptionMonitor', (error) => send({ fatal: failuresOf(error) }))
  process.on('unhandledRejection', (error) => {
    // Being the only listener must not keep alive a host that would have crashed.
    if (process.listenerCount('unhandledRejection') === 1) throw error
    send({ fatal: failuresOf(error) })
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

if (isMainThread) {
  process.execArgv = [] // the flags are ours, and forked children and worker threads would inherit them
  // As on a terminal. Node would queue what a pipe cannot take at once, and lose it in a crash.
  for (const stream of [process.stdout, process.stderr]) /** @type {any} */ (stream)._handle?.setBlocking(true)
  watchTimers()
  watchResources()
  watchEffects()
  module.syncBuiltinESMExports()
  reportFatalErrors()

  /** @type {Promise<unknown>} */
  let loading = Promise.resolve()
  commands.preload = (/** @type {string[]} */ urls) => {
    loading = Promise.allSettled(urls.map((url) => import(url)))
  }
  await new Promise((resolve) => {
    commands.start = async ({ installDir, plugins, isControl }) => {
      await loading
      watchPlugins(installDir, plugins)
      if (isControl) recordModules()
      resolve(undefined)
    }
    listen()
  })
}
