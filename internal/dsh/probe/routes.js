// The routes and RPC methods of plugins: what their handlers throw, and guessed requests to them.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { failuresOf } from './failure.js'
import { asGuess } from './guess.js'
import { entryUrl } from './host.js'

const GUESS_HEADER = 'x-dsh-testkit-guess'
const MOST_ERRORS = 200
// A client's frame that closes a WebSocket.
const CLOSE_FRAME = Buffer.from([0x88, 0x80, 0, 0, 0, 0])

/** @type {{ kind: string, name: string, origin?: import('./origin.js').Origin, failures: import('./failure.js').Failure[], freeText: boolean }[]} */
const errors = []
/** @type {Map<number, PromiseWithResolvers<Partial<import('./guess.js').Outcome>>>} */
const handled = new Map()
/** While this is set, every request follows from a guess: the page is being tried. */
export const guessWindow = { open: false }

/** Lists what handlers have thrown for requests that the probe did not make itself. */
export const takeRouteErrors = () => errors.splice(0)

/**
 * Runs a handler for a request of the page's.
 * @template T
 * @param {Omit<typeof errors[0], 'failures' | 'freeText'>} what
 * @param {() => T} handle
 * @param {() => boolean} readInput
 */
export async function watchHandling(what, handle, readInput) {
  try {
    return await (guessWindow.open ? asGuess(0, handle) : handle())
  } catch (error) {
    if (errors.length < MOST_ERRORS) errors.push({ ...what, failures: failuresOf(error), freeText: readInput() })
    throw error
  }
}

/**
 * Returns a function that tells whether anything of the request, but for its method, has been looked at.
 * @param {any} request
 */
function watchReading(request) {
  let read = false
  for (const name of ['url', 'headers']) {
    let value = request[name]
    const set = (/** @type {unknown} */ next) => void (value = next)
    Object.defineProperty(request, name, { configurable: true, get: () => ((read = true), value), set })
  }
  return () => read || request.readableDidRead || request.readableFlowing !== null
}

/**
 * The host answers a handler's error with the same 400 that a sound handler gives to a bad request, so the throw itself is watched.
 * @param {any} route
 * @param {import('./origin.js').Origin} origin
 */
export function watchedRoute(route, origin) {
  const handler = async (/** @type {any[]} */ ...args) => {
    const id = Number(args[0].headers[GUESS_HEADER])
    const readInput = watchReading(args[0])
    const handle = () => route.handler(...args)
    const guess = handled.get(id)
    if (!guess) return watchHandling({ kind: 'route', name: String(route.path), origin }, handle, readInput)
    try {
      await asGuess(id, handle)
      guess.resolve({})
    } catch (error) {
      guess.resolve({ failures: failuresOf(error), readInput: readInput() })
      throw error
    }
  }
  return Object.assign(Object.create(route), route, { handler })
}

/**
 * @param {URL} url
 * @param {http.RequestOptions} options
 * @param {string} [body]
 * @returns {Promise<http.IncomingMessage>} As soon as its head is there.
 */
function request(url, options, body) {
  return new Promise((resolve, reject) => {
    const sent = http.request(url, { ...options, agent: false }).on('error', reject)
    sent.on('response', (response) => resolve(response.on('error', () => {}).resume()))
    sent.on('upgrade', (response, socket) => (socket.on('error', () => {}).resume().end(CLOSE_FRAME), resolve(response)))
    sent.end(body)
  })
}

/** @type {Promise<{ origin: string, cookie: string }> | undefined} */
let session

/**
 * Trades the launch token, where there is one, for its cookie.
 * @param {any} host
 */
async function signIn(host) {
  const url = new URL(await entryUrl(host))
  const cookies = url.search ? ((await request(url, {})).headers['set-cookie'] ?? []) : []
  return { origin: url.origin, cookie: cookies.map((cookie) => cookie.split(';')[0]).join('; ') }
}

/**
 * Makes a request as the host's own page would.
 * @param {any} host
 * @param {import('./guess.js').Guess} guess Its input is the method, or "UPGRADE".
 * @param {AbortSignal} signal
 * @returns {Promise<Partial<import('./guess.js').Outcome>>}
 */
export async function guessRoute(host, { id, name, input: method }, signal) {
  const { origin, cookie } = await (session ??= signIn(host))
  const guess = Promise.withResolvers()
  handled.set(id, guess)
  const upgrade = method === 'UPGRADE' && { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-version': '13', 'sec-websocket-key': randomBytes(16).toString('base64') }
  const headers = { [GUESS_HEADER]: String(id), origin, cookie, 'sec-fetch-site': 'same-origin', 'content-type': 'application/json', ...upgrade }
  const response = await request(new URL(name, origin), { method: upgrade ? 'GET' : method, headers, signal }, method === 'POST' ? '{}' : undefined).catch(() => undefined)
  const isEndless = upgrade || response?.headers['content-type']?.startsWith('text/event-stream')
  if (response && !isEndless && !response.complete) await once(response, 'close').catch(() => {})
  if (!upgrade) response?.destroy()
  // A handler's error comes before the answer that the host gives for it.
  return Promise.race([guess.promise, {}])
}
