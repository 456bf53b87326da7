import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runDeferredWork, timersLeftBy } from '../clock.js'
import { watchTimers } from '../timers.js'
import { plugin } from './plugin.js'

watchTimers()

const leftBy = async (owner) => (await timersLeftBy(owner)).map(({ kind, name, referenced }) => `${kind} ${name} ${referenced}`)

test('lists the timers that are pending, and not those that were cleared', async (t) => {
  const { start } = await plugin('ticks', 'export const start = () => [setInterval(() => {}, 60000), setTimeout(() => {}, 70000).unref()]')
  const timers = start()
  t.after(() => timers.forEach(clearTimeout))
  assert.deepEqual(await leftBy('ticks'), ['interval 60000 ms true', 'timeout 70000 ms false'])
  timers.forEach(clearTimeout)
  assert.deepEqual(await leftBy('ticks'), [])
})

test('runs work that was put off briefly, and what that puts off', async () => {
  const { start, ran } = await plugin('late', `export const ran = []
export const start = () => void setTimeout(() => {
  setTimeout(() => ran.push('soon'), 20)
  setTimeout(() => ran.push('much later'), 60000).unref()
}, 20)`)
  start()
  await runDeferredWork()
  assert.deepEqual(ran, ['soon'])
})

test('takes a timeout that arms itself again for an interval', async (t) => {
  const loop = await plugin('loop', 'export let timer\nexport const poll = () => void (timer = setTimeout(poll, 5))')
  loop.poll()
  t.after(() => clearTimeout(loop.timer))
  await runDeferredWork()
  assert.deepEqual(await leftBy('loop'), ['interval 5 ms true'])
})
