// Records who fills each slot, and whether the entry was drawn or crashed.

/** @typedef {{name: string, owner: string, entry: SlotEntry, draws: number, crash?: Thrown}} Filling */

const FIRST_RUN_SLOT = 'settings.onboarding'

/** @type {Filling[]} */
const fillings = []
/** @type {{owner: string, name: string}[]} The slots that clients have waited for. */
const awaitedSlots = []
/** @type {any} */
let slotService
/** @type {(() => void) | undefined} */
let completeFirstRunStep

/** @param {SlotEntry} entry */
const fillingOf = (entry) => fillings.find((filling) => filling.entry === entry)

/** @param {Filling} filling */
const idOf = ({ entry: { options } }) => String(options.id ?? options.key ?? '')

/** @param {Filling} filling */
const isLive = ({ name, entry }) => slotService.entries(name).includes(entry)

const liveFillings = () => fillings.filter(isLive)

/**
 * Finds the filling that declares this one's slot. It may be the later of the two in `fillings`, since those who
 * wait for a slot fill it inside the `register` call that declares it.
 * @param {Filling} filling
 */
const parentOf = (filling) => fillings.find((parent) => parent.entry.children?.[filling.name] && isLive(parent))

/**
 * Lists the filling after its ancestors, outermost first.
 * @param {Filling} filling
 * @returns {Filling[]}
 */
function lineage(filling) {
  const parent = parentOf(filling)
  return parent ? [...lineage(parent), filling] : [filling]
}

/** @param {Context} root */
function watchSlots(root) {
  if (slotService || !(slotService = root.get('slots', false))) return
  const prototype = Object.getPrototypeOf(slotService)
  prototype.register = new Proxy(prototype.register, {
    apply(register, self, args) {
      const name = args[0]?.name
      const before = new Set(slotService.entries(name))
      const dispose = Reflect.apply(register, self, args)
      const entry = slotService.entries(name).find((/** @type {SlotEntry} */ added) => !before.has(added) && !fillingOf(added))
      if (entry) watchFilling({ name, entry, owner: ownerOf(self.ctx.fiber), draws: 0 })
      return dispose
    },
  })
  afterCalls(slotService, 'inject', (self, [name]) => awaitedSlots.push({ owner: ownerOf(self.ctx.fiber), name: String(name) }))
  slotService.onEntryError((/** @type {string} */ _name, /** @type {SlotEntry} */ entry, /** @type {unknown} */ error) => {
    const filling = fillingOf(entry)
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
    get: () => (filling.draws++, component),
    set(next) {
      component = next
    },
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

/** @param {Filling} filling */
function describeFilling(filling) {
  const { name, owner, draws, crash } = filling
  return { name, id: idOf(filling), owner, rendered: draws > 0, crash, unopened: owner === subject && isUnopened(filling) }
}

/**
 * @param {{name: string, children?: any[]}} slot
 * @returns {string[]}
 */
const namesUnder = ({ name, children = [] }) => [name, ...children.flatMap(namesUnder)]

function slotFacts() {
  const declared = new Set([...(slotService?.snapshot() ?? []).flatMap(namesUnder), ...fillings.flatMap(({ entry }) => Object.keys(entry.children ?? {}))])
  const unknown = awaitedSlots.filter(({ owner, name }) => owner === subject && !declared.has(name) && !slotService.spec(name))
  return {
    slots: fillings.filter(({ owner, crash }) => crash || owner === subject || !isHostPackage(owner)).map(describeFilling),
    unknownSlots: [...new Set(unknown.map(({ name }) => name))],
    declaredSlots: unknown.length > 0 ? [...declared] : [],
  }
}
