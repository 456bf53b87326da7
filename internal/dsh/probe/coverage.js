// Which of a plugin's functions have run, by V8's own count.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

/** @type {import('node:inspector').Session | undefined} */
let session

export function startCoverage() {
  if (!process.features.inspector) return
  session = new (createRequire(import.meta.url)('node:inspector').Session)()
  session?.connect()
  session?.post('Profiler.enable')
  // Without counts or blocks, the host's code is still optimised.
  session?.post('Profiler.startPreciseCoverage', { callCount: false, detailed: false })
}

/**
 * Lists the functions of the files under a folder. V8 knows those inside another only once that one has run.
 * @param {string} folder
 */
export function takeCoverage(folder) {
  /** @type {import('node:inspector').Profiler.ScriptCoverage[]} */
  let scripts = []
  session?.post('Profiler.takePreciseCoverage', (_, answer) => void (scripts = answer?.result ?? []))
  return scripts.flatMap(({ url, functions }) => {
    const path = url.startsWith('file:///') ? fileURLToPath(url) : url
    if (!path.startsWith(`${folder}/`) || path.includes('/node_modules/', folder.length)) return []
    const source = readFileSync(path, 'utf8')
    const position = { offset: 0, line: 1 }
    const lineAt = (/** @type {number} */ offset) => {
      for (; position.offset < offset; position.offset++) if (source[position.offset] === '\n') position.line++
      return position.line
    }
    return functions
      .filter(({ functionName, ranges: [{ startOffset }] }) => (functionName || startOffset > 0) && !functionName.startsWith('<'))
      .toSorted((a, b) => a.ranges[0].startOffset - b.ranges[0].startOffset)
      .map(({ functionName, ranges: [{ startOffset, count }] }) => (
        { file: path.slice(folder.length + 1), name: functionName, offset: startOffset, line: lineAt(startOffset), ran: count > 0 }))
  })
}
