import assert from 'node:assert/strict'
import { test } from 'node:test'
import { failuresOf } from '../failure.js'

test('unwraps causes and aggregates down to the errors that started it', () => {
  const error = new Error('outer', { cause: new AggregateError([new TypeError('first'), 'second'], 'several') })
  const got = failuresOf(error).map(({ name, message, wrappers }) => [name, message, wrappers.join()])
  assert.deepEqual(got, [['TypeError', 'first', 'outer,several'], ['', 'second', 'outer,several']])
})

test('describes whatever is thrown', () => {
  assert.deepEqual([undefined, { status: 1 }].map((value) => failuresOf(value)[0].message), ['undefined', '{ status: 1 }'])
})

test('bounds a cycle and a long message', () => {
  const error = new Error('x'.repeat(100_000))
  error.cause = error
  const [failure] = failuresOf(error)
  assert.deepEqual([failure.wrappers.length, failure.message.length], [10, 8000])
})
