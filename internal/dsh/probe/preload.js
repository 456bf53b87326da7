// Loaded with --import, before the host's first line. It holds the host back until the worker says "start",
// so that the host's own modules can load while the plugin is still being packed and installed.
import { isMainThread } from 'node:worker_threads'
import { commands, listen } from './channel.js'
import { beforeEachPlugin } from './host.js'
import { watchRegistrations } from './inventory.js'
import { start, watchProcess } from './watch.js'

if (isMainThread) {
  process.execArgv = [] // the flags are ours, and forked children and worker threads would inherit them
  watchProcess()
  /** @type {Promise<unknown>} */
  let loading = Promise.resolve()
  commands.preload = (/** @type {string[]} */ urls) => {
    loading = Promise.allSettled(urls.map((url) => import(url)))
  }
  await new Promise((resolve) => {
    commands.start = async (/** @type {import('./watch.js').Start} */ request) => resolve(start(await loading.then(() => request)))
    listen()
  })
  await beforeEachPlugin(watchRegistrations).catch(() => {}) // a host that hides Cordis is watched from the row on
}
