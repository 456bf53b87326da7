// preload.js for a host that is a single executable. Such a one obeys only --require in NODE_OPTIONS, which cannot await,
// and its modules exist only once it runs, so none is loaded ahead.
if (require('node:worker_threads').isMainThread) {
  delete process.env.NODE_OPTIONS // it is ours, and children would inherit it
  const { listen, waitForCommand } = require('./channel.js')
  const { start, watchProcess } = require('./watch.js')
  const { beforeEachPlugin, cordisOnceImported } = require('./host.js')
  watchProcess()
  beforeEachPlugin(require('./inventory.js').watchRegistrations, cordisOnceImported()).catch(() => {}) // then it is watched from the row on
  start(waitForCommand('start'))
  listen()
  // The executable sets up its file system only after this file has run, and ES modules would keep the fs that the probe imported.
  process.nextTick(require('node:module').syncBuiltinESMExports)
  process.nextTick(require('./peers.js').supplyHiddenPeers)
}
