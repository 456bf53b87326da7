// A host that is one executable may hold a package of its own only where some of its importers cannot see it. An install
// from npm gives every importer its peers, so the same is done here, with the executable's own copy.
import fs from 'node:fs'
import { registerHooks } from 'node:module'
import { fileURLToPath, pathToFileURL } from 'node:url'

const SCOPE = '/node_modules/@deepseek-ai/'

/**
 * Looks among the private dependencies of the packages around the importer.
 * @param {string} name
 * @param {string} importer A path.
 * @returns {URL | undefined} A package that can see it.
 */
function holderOf(name, importer) {
  for (let end = importer.lastIndexOf(SCOPE); end > 0; end = importer.lastIndexOf(SCOPE, end - 1)) {
    const scope = importer.slice(0, end + SCOPE.length - 1)
    const holder = fs.readdirSync(scope).find((folder) => fs.existsSync(`${scope}/${folder}/node_modules/${name}/package.json`))
    if (holder) return pathToFileURL(`${scope}/${holder}/package.json`)
  }
  return undefined
}

/** Call it once the executable has set up its file system. No plugin's import is affected. */
export function supplyHiddenPeers() {
  registerHooks({
    resolve(specifier, context, nextResolve) {
      const importer = context.parentURL ?? ''
      try {
        return nextResolve(specifier, context)
      } catch (error) {
        const isHosts = importer.startsWith('file:///snapshot/') && specifier.startsWith('@deepseek-ai/')
        const holder = isHosts && holderOf(specifier, fileURLToPath(importer))
        if (!holder) throw error
        return nextResolve(specifier, { ...context, parentURL: holder.href })
      }
    },
  })
}
