// Records who fills each slot, and whether the entry was drawn or crashed.

/** @typedef {{name: string, owner: string, entry: SlotEntry, rendered: boolean, crash?: Thrown}} Filling */

const FIRST_RUN_SLOT = 'settings.onboarding'

/** @type {Filling[]} */
const fillings = []
/** @type {any} */
let slotService
/** @type {(() => void) | undefined} */
let completeFirstRunStep

/** @param {Context} root */
function watchSlots(root) {
  if (slotService || !(slotService = root.get('slots', false))) return
  const prototype = Object.getPrototypeOf(slotService)
  prototype.register = new Proxy(prototype.register, {
    apply(register, service, args) {
      const name = args[0]?.name
      const before = new Set(slotService.entries(name))
      const dispose = Reflect.apply(register, service, args)
      const entry = slotService.entries(name).find((/** @type {SlotEntry} */ candidate) => !before.has(candidate))
      if (entry) watchFilling({ name, entry, owner: ownerOf(service.ctx.fiber), rendered: false })
      return dispose
    },
  })
  slotService.onEntryError((/** @type {string} */ _name, /** @type {SlotEntry} */ entry, /** @type {unknown} */ error) => {
    const filling = fillings.find((candidate) => candidate.entry === entry)
    if (filling) filling.crash ??= describeError(error)
  })
}

/**
 * The renderer reads an entry's component only to draw it, so a getter sees that and leaves the component as it is.
 * @param {Filling} filling
 */
function watchFilling(filling) {
  fillings.push(filling)
  let component = filling.name === FIRST_RUN_SLOT ? firstRunStep(filling) : filling.entry.component
  Object.defineProperty(filling.entry, 'component', {
    get: () => ((filling.rendered = true), component),
    set: (next) => (component = next),
  })
}

/**
 * Dismisses first-run dialogs through the slot's own `complete`, which needs no button text and stores no consent.
 * The host's are skipped at once; a plugin's is drawn until finishFirstRunStep.
 * @param {Filling} filling
 */
function firstRunStep({ owner, entry: { component } }) {
  return (/** @type {{complete: () => void}} */ props) => {
    if (isHostPackage(owner)) {
      queueMicrotask(props.complete)
      return null
    }
    completeFirstRunStep = props.complete
    return react().createElement(component, props)
  }
}

/** Reports whether a plugin's first-run dialog was open. */
function finishFirstRunStep() {
  const complete = completeFirstRunStep
  completeFirstRunStep = undefined
  complete?.()
  return Boolean(complete)
}

/** @param {string} subject */
function slotFacts(subject) {
  return fillings
    .filter(({ owner, crash }) => crash || owner === subject || !isHostPackage(owner))
    .map(({ name, owner, entry: { options }, rendered, crash }) => {
      return { name, id: String(options.id ?? options.key ?? ''), owner, rendered, crash }
    })
}
