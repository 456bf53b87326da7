import { inspect } from 'node:util'

/**
 * A root cause, with the messages of the errors that wrap it, outermost first.
 * @typedef {{ name: string, code: string, message: string, stack: string, wrappers: string[] }} Failure
 */

const MAX_TEXT = 8000
const MAX_DEPTH = 10

/**
 * Unwraps `cause` and AggregateError down to the errors that started it.
 * @param {any} error
 * @param {string[]} [wrappers]
 * @returns {Failure[]}
 */
export function failuresOf(error, wrappers = []) {
  const message = (typeof error === 'string' ? error : String(error?.message ?? inspect(error))).slice(0, MAX_TEXT)
  const inner = error instanceof AggregateError ? error.errors : error?.cause === undefined ? [] : [error.cause]
  if (inner.length > 0 && wrappers.length < MAX_DEPTH) {
    return inner.slice(0, 20).flatMap((cause) => failuresOf(cause, [...wrappers, message]))
  }
  const stack = String(error?.stack ?? '').slice(0, MAX_TEXT)
  return [{ name: String(error?.name ?? ''), code: String(error?.code ?? ''), message, stack, wrappers }]
}
