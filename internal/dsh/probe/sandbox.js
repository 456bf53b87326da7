// Which backend the host confines children with, and what plugins ask it to confine.
import { basename } from 'node:path'
import { send } from './channel.js'
import { currentOrigin, intercept } from './origin.js'

const OWN_COMMAND = ['true']
const MAX_REPORTS = 200
let reports = 0

/** @param {any} sandbox */
export function watchSandbox(sandbox) {
  intercept(sandbox, 'confine', ([argv], proceed) => {
    if (argv !== OWN_COMMAND && Array.isArray(argv) && reports++ < MAX_REPORTS) {
      send({ confined: { argv: argv.map((word) => String(word).slice(0, 2000)), origin: currentOrigin() } })
    }
    return proceed()
  })
}

/** @param {any} host */
export async function sandboxBackend(host) {
  const { argv } = await host.get('sandbox').confine(OWN_COMMAND, { mode: 'workspace-write', workspaceRoot: process.cwd() })
  return basename(argv[0])
}
