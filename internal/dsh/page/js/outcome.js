// Collects what went wrong in the page since the worker last asked.

// The host catches what a contribution to a menu or a chain throws, and only logs it.
const CAUGHT_BY_HOST = /^\[ui-(input-trigger|commands)\] .* failed|^chain selector crashed/

/** @type {Thrown[]} */
const caught = []
/** @type {Set<Filling>} */
const reportedCrashes = new Set()
let hasLeft = false
let staysPut = false

console.error = new Proxy(console.error, {
  apply(log, self, args) {
    if (typeof args[0] === 'string' && CAUGHT_BY_HOST.test(args[0])) caught.push(describeError(args.at(-1)))
    return Reflect.apply(log, self, args)
  },
})

// The page is kept, so that what it has recorded can still be read.
navigation.addEventListener('navigate', (event) => {
  if (!staysPut || event.destination.sameDocument) return
  event.preventDefault()
  hasLeft ||= event.downloadRequest === null && /^https?:/.test(event.destination.url)
})

function takeOutcome() {
  staysPut = true
  const crashed = fillings.filter((filling) => filling.crash && !reportedCrashes.has(filling))
  for (const filling of crashed) reportedCrashes.add(filling)
  return { crashes: crashed.map(describeFilling), caught: caught.splice(0).slice(0, 10), mounted: isMounted(), left: hasLeft }
}
