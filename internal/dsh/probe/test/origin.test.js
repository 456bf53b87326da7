import assert from 'node:assert/strict'
import { test } from 'node:test'
import { currentOrigin, intercept, interceptMethod } from '../origin.js'
import { load, plugin } from './plugin.js'

test("gives the plugin's line, and nothing for the host", async () => {
  const { run } = await plugin('@a/own', '\nexport const run = (look) => [look()][0]')
  const { owner, file, line, caller, atImport } = run(currentOrigin)
  assert.deepEqual({ owner, file, line, caller, atImport }, { owner: '@a/own', file: 'index.mjs', line: 2, caller: 'plugin', atImport: false })
  assert.equal(currentOrigin(), undefined)
})

test("names a library that acts with no line of the plugin's on the stack", async () => {
  await plugin('uses-library', '')
  const { run } = await load('node_modules/library/index.mjs', 'export const run = (look) => [look()][0]')
  const { owner, dependency, caller } = run(currentOrigin)
  assert.deepEqual([owner, dependency, caller], ['uses-library', 'library', 'dependency'])
})

const wrappers = {
  plain: 'const inner = server.register; server.register = function (route) { return inner.call(this, route) }',
  bound: 'const inner = server.register.bind(server); server.register = (route) => inner(route)',
  proxy: 'server.register = new Proxy(server.register, { apply: (inner, self, args) => Reflect.apply(inner, self, args) })',
}
for (const [kind, wrapper] of Object.entries(wrappers)) {
  test(`what the host registers through a ${kind} wrapper is not the plugin's`, async () => {
    const host = await load(`host-${kind}.mjs`, 'export class Server { register() {} }\nexport const add = (server) => void server.register("host")')
    const { wrap, add } = await plugin(kind, `export function wrap(server) { ${wrapper} }\nexport const add = (server) => void server.register("own")`)
    const server = new host.Server()
    const owners = []
    // The callback stands in the probe's folder, as the real one does, so it is no caller.
    interceptMethod(server, 'register', ([route], proceed) => (owners.push([route, currentOrigin('register')?.owner]), proceed()))
    wrap(server)
    host.add(server)
    add(server)
    assert.deepEqual(owners, [['host', undefined], ['own', kind]])
  })
}

test("an intercepted function keeps its properties, and takes changed arguments", () => {
  const target = { double: Object.assign((n) => 2 * n, { label: 'twice' }) }
  intercept(target, 'double', (args, proceed) => (args[0]++, proceed()))
  assert.deepEqual([target.double(1), target.double.label], [4, 'twice'])
})
