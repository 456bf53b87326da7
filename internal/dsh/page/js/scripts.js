// Tells whose client a line of a stack lies in. Some hosts serve many clients as one script.

/** @typedef {{url: string, firstLine: number, lines?: number}} Span */

/** @type {Map<string, Span>} The place of each plugin's client in such a script. */
const sharedSpans = new Map()
/** @type {Set<string>} */
const searchedScripts = new Set()

const bootEntries = () => window.__DSH_BOOT__?.entries ?? []

/** @param {string} url */
const absolute = (url) => new URL(url, document.baseURI).href

/** @param {string} url */
function download(url) {
  // The answer is needed before the client's first line runs, which may never return.
  const request = new XMLHttpRequest()
  request.open('GET', url, false)
  request.send()
  return request.responseText
}

/** @param {string} text */
const countLines = (text) => text.split(/\r\n|[\n\r\u2028\u2029]/).length

/** @param {string} url The script that is running. */
function locateClients(url) {
  if (searchedScripts.has(url)) return
  searchedScripts.add(url)
  const batch = window.__DSH_BOOT__?.batches?.find((candidate) => absolute(candidate.url) === url)
  const plugins = bootEntries().filter(({ id }) => batch?.entries.includes(id) && !isHostPackage(id))
  const whole = plugins.length > 0 ? download(url) : ''
  for (const plugin of plugins) {
    const own = download(plugin.url).replace(/\n\/\/# sourceMappingURL=.*\n$/, '')
    const start = whole.indexOf(own)
    if (start >= 0) sharedSpans.set(plugin.id, { url, firstLine: countLines(whole.slice(0, start)), lines: countLines(own) })
  }
}

/**
 * @param {{id: string, url: string}} entry
 * @returns {Span[]}
 */
function spansOf({ id, url }) {
  const shared = sharedSpans.get(id)
  return [{ url: absolute(url), firstLine: 1 }, ...(shared ? [shared] : [])]
}

/** Returns the line of the page's scripts that made the current call. */
function caller() {
  const [, url = '', line] = /(https?:\/\/\S+):(\d+):\d+/.exec(new Error().stack ?? '') ?? []
  return { url, line: Number(line) }
}

/**
 * @param {string} name
 * @param {{url: string, line: number}} place
 */
function isInClient(name, { url, line }) {
  const entry = bootEntries().find(({ id }) => id === name)
  return Boolean(entry && spansOf(entry).some((span) => span.url === url && line >= span.firstLine && line < span.firstLine + (span.lines ?? Infinity)))
}
