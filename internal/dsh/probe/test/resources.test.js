import assert from 'node:assert/strict'
import { test } from 'node:test'
import { resourcesLeftBy, watchResources } from '../resources.js'
import { plugin } from './plugin.js'

watchResources()

const leftBy = async (owner) => (await resourcesLeftBy(owner)).map(({ kind, name }) => `${kind}: ${name}`)

test('lists what a plugin holds until it lets go', async (t) => {
  const { start } = await plugin('holder', `import net from 'node:net'
export function start() {
  const server = net.createServer().listen(0)
  const listener = () => {}
  process.on('SIGUSR2', listener)
  return () => void (server.close(), process.off('SIGUSR2', listener))
}`)
  const stop = start()
  t.after(stop)
  assert.deepEqual(await leftBy('holder'), ['server: a free port', 'listener: process SIGUSR2'])
  assert.deepEqual(await leftBy('another'), [])
  stop()
  assert.deepEqual(await leftBy('holder'), [])
})

test('waits for a child that was told to stop', async () => {
  const { start } = await plugin('parent', `import { spawn } from 'node:child_process'
export const start = () => spawn('sh', ['-c', 'cat; sleep 1'])`)
  const child = start()
  child.stdin.end()
  assert.deepEqual(await leftBy('parent'), [])
  assert.equal(child.exitCode, 0)
})
