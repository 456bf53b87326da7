// What plugins hold besides timers: child processes, threads, servers, watchers, listeners and registrations in the host.
import { ChildProcess } from 'node:child_process'
import dgram from 'node:dgram'
import { subscribe } from 'node:diagnostics_channel'
import fs from 'node:fs'
import net from 'node:net'
import { noteEffect } from './guess.js'
import { currentOrigin, intercept } from './origin.js'
import { delay, realNow } from './timers.js'

/**
 * @typedef {object} Resource
 * @property {string} kind
 * @property {string} name
 * @property {import('./origin.js').Origin} origin
 * @property {number} since
 * @property {boolean} [upgrades] Whether a route is for WebSockets.
 * @property {() => boolean} held
 * @property {() => boolean} [referenced] Whether it keeps the process alive; by default it does.
 * @property {() => boolean} [told] Whether it has been told to stop; only for what runs by itself.
 */

// Only what is never released waits these out. A child may need seconds to save its work, or be killed only after a timeout.
const GRACE_MS = { told: 15_000, running: 4000, other: 500 }
const POLL_MS = 5
const LASTING_MS = 1000

/** @type {Resource[]} */
const resources = []

/**
 * Records a resource, if a plugin is on the stack.
 * @param {(origin: import('./origin.js').Origin) => Omit<Resource, 'origin' | 'since'> | false} describe
 * @param {string} [method] As for currentOrigin.
 */
export function hold(describe, method) {
  const origin = currentOrigin(method)
  const resource = origin && describe(origin)
  if (!resource) return
  noteEffect()
  resources.push({ ...resource, origin, since: realNow() })
}

/**
 * @param {import('node:events').EventEmitter} emitter
 * @param {string} event
 */
function until(emitter, event) {
  let ended = false
  emitter.once(event, () => void (ended = true))
  return { held: () => !ended }
}

/** @type {Set<number>} */
const signalled = new Set()

/** @param {ChildProcess} child */
const wasTold = (child) => child.killed || signalled.has(Number(child.pid)) || Boolean(child.stdin?.writableEnded) || child.channel === null

let requests = 0

/**
 * Whether plugins are waiting for something outside this thread, whose deadline must not come early.
 * @param {{ lasting?: boolean }} [only] Asks only for what has been running too long to be about to end.
 */
export const hasWorkOutside = ({ lasting = false } = {}) =>
  (requests > 0 && !lasting) ||
  resources.some(({ kind, held, since }) => ['process', 'thread', 'socket'].includes(kind) && held() && (!lasting || realNow() - since > LASTING_MS))

function watchRequests() {
  intercept(globalThis, 'fetch', (_, proceed) => (currentOrigin() ? (requests++, proceed().finally(() => requests--)) : proceed()))
  intercept(net.Socket.prototype, 'connect', (_, proceed, socket) => {
    hold(({ caller }) => (caller === 'plugin' || caller === 'dependency') && { kind: 'socket', name: '', held: () => !socket.destroyed })
    return proceed()
  })
}

export function watchResources() {
  watchRequests()
  intercept(process, 'kill', ([pid, signal], proceed) => (signal !== 0 && signalled.add(Math.abs(pid)), proceed()))
  intercept(ChildProcess.prototype, 'spawn', (_, proceed, child) => {
    const result = proceed()
    hold(() => child.pid !== undefined && { kind: 'process', name: child.spawnargs.join(' '), told: () => wasTold(child), ...until(child, 'exit') })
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
    hold(({ caller }) => (caller === 'plugin' || caller === 'dependency') && { kind: 'thread', name: 'worker', referenced: () => referenced, told: () => false, ...until(worker, 'exit') })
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

/** @param {Resource} resource */
function graceOf({ told, origin }) {
  if (told?.()) return GRACE_MS.told
  return told && !origin.atImport && !origin.guessed ? GRACE_MS.running : GRACE_MS.other
}

/**
 * Lists what a plugin still holds, after a grace period for what is already ending.
 * @param {string} owner
 */
export async function resourcesLeftBy(owner) {
  const left = () => resources.filter((resource) => resource.origin.owner === owner && resource.kind !== 'socket' && resource.held())
  const began = performance.now()
  while (left().some((resource) => performance.now() - began < graceOf(resource))) await delay(POLL_MS)
  return left().map(({ kind, name, origin, referenced }) => ({ kind, name, origin, referenced: referenced?.() ?? kind !== 'listener' }))
}
