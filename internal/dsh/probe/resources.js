// What plugins hold besides timers: child processes, threads, servers, watchers, listeners and registrations in the host.
import { ChildProcess } from 'node:child_process'
import dgram from 'node:dgram'
import { subscribe } from 'node:diagnostics_channel'
import fs from 'node:fs'
import net from 'node:net'
import { currentOrigin, intercept } from './origin.js'
import { delay } from './timers.js'

/**
 * @typedef {object} Resource
 * @property {string} kind
 * @property {string} name
 * @property {import('./origin.js').Origin} origin
 * @property {() => boolean} held
 * @property {() => boolean} [referenced] Whether it keeps the process alive; by default it does.
 * @property {Promise<unknown>} [released] For what ends a moment after it is told to.
 */

const RELEASE_GRACE_MS = 2000

/** @type {Resource[]} */
const resources = []

/**
 * Records a resource, if a plugin is on the stack.
 * @param {(origin: import('./origin.js').Origin) => Omit<Resource, 'origin'> | false} describe
 */
export function hold(describe) {
  const origin = currentOrigin()
  const resource = origin && describe(origin)
  if (resource) resources.push({ ...resource, origin })
}

/**
 * @param {import('node:events').EventEmitter} emitter
 * @param {string} event
 */
function until(emitter, event) {
  let ended = false
  const released = new Promise((resolve) => emitter.once(event, () => resolve((ended = true))))
  return { held: () => !ended, released }
}

export function watchResources() {
  intercept(ChildProcess.prototype, 'spawn', (_, proceed, child) => {
    const result = proceed()
    hold(() => child.pid !== undefined && { kind: 'process', name: child.spawnargs.join(' '), ...until(child, 'exit') })
    return result
  })
  intercept(net.Server.prototype, 'listen', ([address], proceed, server) => {
    const name = String(address?.port ?? address?.path ?? (typeof address === 'function' ? 0 : (address ?? 0)))
    hold(({ caller }) => caller !== 'host' && { kind: 'server', name: name === '0' ? 'a free port' : name, held: () => server.listening })
    return proceed()
  })
  intercept(dgram.Socket.prototype, 'bind', (_, proceed, socket) => {
    hold(({ caller }) => caller === 'plugin' && { kind: 'server', name: 'a UDP port', ...until(socket, 'close') })
    return proceed()
  })
  subscribe('worker_threads', (/** @type {any} */ { worker }) => {
    let referenced = true
    intercept(worker, 'unref', (_, proceed) => ((referenced = false), proceed()))
    hold(({ caller }) => (caller === 'plugin' || caller === 'dependency') && { kind: 'thread', name: 'worker', referenced: () => referenced, ...until(worker, 'exit') })
  })
  intercept(fs, 'watchFile', (args, proceed) => {
    const watcher = proceed() // one for each path, shared by all its listeners
    const held = () => watcher.listeners('change').includes(args.at(-1))
    hold(({ caller }) => caller !== 'host' && { kind: 'watcher', name: String(args[0]), held })
    return watcher
  })
  intercept(fs, 'watch', ([path], proceed) => {
    const watcher = proceed()
    hold(({ caller }) => caller !== 'host' && { kind: 'watcher', name: String(path), ...until(watcher, 'close') })
    return watcher
  })
  for (const method of ['on', 'addListener', 'prependListener']) {
    intercept(process, method, ([event, added], proceed) => {
      const listener = added?.listener ?? added // `once` wraps it
      const held = () => process.listeners(event).includes(listener)
      hold(({ caller }) => caller === 'plugin' && { kind: 'listener', name: `process ${String(event)}`, held })
      return proceed()
    })
  }
}

/** @param {string} kind */
export const heldOfKind = (kind) => resources.filter((resource) => resource.kind === kind && resource.held())

/**
 * Lists what a plugin still holds, after a grace period for what is already ending.
 * @param {string} owner
 */
export async function resourcesLeftBy(owner) {
  const left = () => resources.filter((resource) => resource.origin.owner === owner && resource.held())
  await Promise.race([Promise.all(left().map((resource) => resource.released)), delay(RELEASE_GRACE_MS)])
  return left().map(({ kind, name, origin, referenced }) => ({ kind, name, origin, referenced: referenced?.() ?? kind !== 'listener' }))
}
