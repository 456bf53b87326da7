// The line to the worker: it asks on descriptor 3, and answers and events go out on 4, one JSON value a line.
import { readSync, writeSync } from 'node:fs'
import { Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { failuresOf } from './failure.js'

/**
 * Writes at once, so that what is known survives a crash.
 * @param {object} message
 */
export function send(message) {
  const line = Buffer.from(JSON.stringify(message) + '\n')
  for (let sent = 0; sent < line.length; ) sent += writeSync(4, line, sent)
}

/** @type {Record<string, (request: any) => unknown>} */
export const commands = {}

/** @type {Socket | undefined} */
let input

/** Lets a host that has failed run out of work and end, as it would without the probe. */
export const release = () => void input?.unref()

export function listen() {
  input = new Socket({ fd: 3, readable: true, writable: false })
  createInterface({ input }).on('line', async (line) => {
    const { id, command, request } = JSON.parse(line)
    try {
      send({ id, answer: (await commands[command](request)) ?? {} })
    } catch (error) {
      send({ id, failures: failuresOf(error) })
    }
  })
}

/**
 * Blocks until the worker sends the command, passing over any other. It reads no further, so `listen` can follow.
 * @param {string} name
 */
export function waitForCommand(name) {
  const byte = Buffer.alloc(1)
  for (let line = []; readSync(3, byte) === 1; ) {
    line.push(byte[0])
    if (byte.toString() !== '\n') continue
    const { command, request } = JSON.parse(Buffer.from(line.splice(0)).toString())
    if (command === name) return request
  }
  process.exit(0) // the worker is gone
}
