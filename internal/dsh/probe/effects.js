// Reports what the process does to the world, each thing once: connections, writes and exits.
import dgram from 'node:dgram'
import dns from 'node:dns'
import fs from 'node:fs'
import net from 'node:net'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { send } from './channel.js'
import { currentGuess, noteEffect } from './guess.js'
import { calledByHost, currentOrigin, intercept } from './origin.js'

const MAX_EVENTS_OF_A_KIND = 2000
const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1?\]?|0\.0\.0\.0|)$/i
// Node 26's fetch names the request's host on its connection to the proxy.
const PROXY_PORT = Number(URL.parse(process.env.HTTP_PROXY ?? '')?.port || NaN)

/** @type {Record<string, Set<string>>} */
const seen = { contact: new Set(), wrote: new Set() }

/**
 * @param {string} kind
 * @param {string} key
 */
const isNew = (kind, key) => seen[kind].size < MAX_EVENTS_OF_A_KIND && !seen[kind].has(key) && seen[kind].add(key)

/**
 * @param {unknown} host
 * @param {unknown} port
 * @param {boolean} direct Whether it goes past the proxy, which the gateway cannot see.
 */
function contact(host, port, direct) {
  if (typeof host !== 'string' || LOOPBACK.test(host) || Number(port) === PROXY_PORT) return
  noteEffect()
  if (!isNew('contact', `${host} ${direct}`)) return
  send({ contact: { host, port: Number(port) || 0, direct, origin: currentOrigin() } })
}

function watchNetwork() {
  intercept(net.Socket.prototype, 'connect', (args, proceed) => {
    const [first, second] = Array.isArray(args[0]) ? args[0] : args // net.connect hands over its arguments as one array
    if (typeof first === 'object') contact(first?.path ? '' : first?.host, first?.port, true)
    else contact(second, first, true)
    return proceed()
  })
  intercept(dgram.Socket.prototype, 'send', (args, proceed) => {
    const at = args.findLastIndex((arg) => typeof arg === 'string')
    if (at > 0) contact(args[at], args[at - 1], true)
    return proceed()
  })
  for (const resolver of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    for (const method of Object.keys(dns.promises).filter((name) => /^(lookup$|resolve)/.test(name))) {
      intercept(resolver, method, ([host], proceed) => (contact(host, 0, true), proceed()))
    }
  }
  intercept(globalThis, 'fetch', ([input], proceed) => {
    contact(URL.parse(input?.url ?? String(input))?.hostname, 0, false)
    return proceed()
  })
}

function watchWrites() {
  for (const method of ['writeFile', 'appendFile', 'mkdir', 'mkdtemp', 'createWriteStream']) {
    for (const [api, name] of /** @type {const} */ ([[fs, method], [fs, `${method}Sync`], [fs.promises, method]])) {
      intercept(api, name, ([target], proceed) => {
        const path = target?.protocol === 'file:' ? fileURLToPath(target) : target
        const temporary = method === 'mkdtemp'
        const origin = currentOrigin()
        if (!String(path).includes('/.dsh/')) noteEffect()
        // With no plugin on the stack only the host's temp directories matter: it makes some on first use.
        if (typeof path === 'string' && (origin || temporary) && isNew('wrote', path)) {
          send({ wrote: { path: resolve(path + (temporary ? 'XXXXXX' : '')), temporary, origin, byHost: temporary && calledByHost() } })
        }
        return proceed()
      })
    }
  }
}

export function watchEffects() {
  watchNetwork()
  watchWrites()
  intercept(process, 'exit', (_, proceed) => {
    const origin = currentOrigin()
    if (origin) send({ exitedAt: origin, guessing: currentGuess() })
    return proceed()
  })
  intercept(process, 'kill', ([pid], proceed) => (pid === process.pid && send({ guessing: currentGuess() }), proceed()))
}
