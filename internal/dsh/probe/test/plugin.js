// Writes small plugins into a profile, since the probe tells whose code runs by its path.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { after } from 'node:test'
import { pathToFileURL } from 'node:url'
import { watchPlugins } from '../origin.js'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'probe ')))
const installDir = join(root, 'node_modules')
after(() => rmSync(root, { recursive: true }))

/** Imports the source as a file at a path from the profile. */
export function load(path, source) {
  const file = join(root, path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, source)
  return import(pathToFileURL(file).href)
}

/** Makes the source the only plugin that is watched. */
export function plugin(name, source) {
  watchPlugins(installDir, [name])
  return load(`node_modules/${name}/index.mjs`, source)
}
