#!/usr/bin/env node
// The npm package's command. It runs the platform's binary, and passes signals in and the exit status out.
'use strict'

const { spawn } = require('node:child_process')
const { signals } = require('node:os').constants

const INFRASTRUCTURE_ERROR = 3
const windows = process.platform === 'win32'

function stop(message) {
  console.error(`dsh-test: ${message}`)
  process.exit(INFRASTRUCTURE_ERROR)
}

function findBinary() {
  const name = `dsh-test-${process.platform}-${process.arch}`
  if (!(name in require('./package.json').optionalDependencies)) {
    stop(`there is no build for ${process.platform} on ${process.arch}; build it from source with Go`)
  }
  try {
    return require.resolve(`${name}/dsh-test${windows ? '.exe' : ''}`)
  } catch {
    return stop(`the package ${name} is missing; install dsh-test again, with its optional dependencies`)
  }
}

// The handlers come first, so that no signal can end this process and orphan the binary.
// On Windows the console signals the binary itself, and kill() would end it before it had cleaned up.
const forwarded = ['SIGINT', 'SIGTERM', 'SIGHUP']
for (const signal of forwarded) process.on(signal, () => windows || child.kill(signal))

const child = spawn(findBinary(), process.argv.slice(2), { stdio: 'inherit' })
child.on('error', (error) => stop(`cannot start the binary: ${error.message}`))
child.on('exit', (code, signal) => {
  process.exitCode = code ?? 128 + signals[signal]
  if (forwarded.includes(signal)) {
    process.removeAllListeners(signal)
    process.kill(process.pid, signal)
  }
})
