// The line to the worker: it asks on descriptor 3, and answers and events go out on 4, one JSON value a line.
import { writeSync } from 'node:fs'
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

export function listen() {
  createInterface({ input: new Socket({ fd: 3, readable: true, writable: false }) }).on('line', async (line) => {
    const { id, command, request } = JSON.parse(line)
    try {
      send({ id, answer: (await commands[command](request)) ?? {} })
    } catch (error) {
      send({ id, failures: failuresOf(error) })
    }
  })
}
