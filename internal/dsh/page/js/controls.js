// Finds the subject's buttons, boxes, lists and fields, and works them as a user would.

const PRESSABLE =
  'button, summary, input, select, textarea, [contenteditable="true"], ' +
  ['button', 'switch', 'checkbox', 'radio', 'tab', 'option', 'menuitem', 'menuitemradio', 'menuitemcheckbox'].map((role) => `[role="${role}"]`).join(', ')
const OUT_OF_BOUNDS = 'a[href], [inert], :disabled, [aria-disabled="true"], [readonly], input[type="file"], input[type="hidden"]'
const BUTTON_TYPES = ['button', 'submit', 'reset', 'image', 'checkbox', 'radio']
const CLOSING = /close|cancel|collapse|minimi[sz]e|discard|隐藏|最小化|放弃|dismiss|back|hide|delete|remove|clear|reset|reload|restart|关闭|取消|返回|收起|删除|移除|清[空除]|重[置启]|^[×✕✖–－]|^x$/i
// The rows of a list repeat their controls, and the options of a list do much the same.
const MOST_NAMESAKES = 2
const MOST_OPTIONS = 4
const SAMPLE_TEXT = 'Sample text'
/** @type {Record<string, string>} */
const SAMPLES = {
  email: 'user@example.com',
  url: 'https://example.com/',
  tel: '5550100',
  color: '#336699',
  date: '2030-01-15',
  time: '09:30',
  month: '2030-01',
  week: '2030-W03',
  'datetime-local': '2030-01-15T09:30',
}

/** @typedef {{key: string, label: string, verb: string, isField: boolean, closes: boolean, element: HTMLElement, option?: number}} Control */

/** @type {Control[]} */
let controls = []
let answersPrompts = false
let prompted = false

/**
 * Reads what React keeps on an element.
 * @param {any} element
 * @param {'Fiber' | 'Props'} kind
 */
const reactData = (element, kind) => element[Object.keys(element).find((key) => key.startsWith(`__react${kind}$`)) ?? '']

/**
 * Finds the filling that drew the element. React's tree, unlike the document's, also leads out of a portal.
 * @param {Element | null} element
 * @returns {Filling | undefined} Nothing for what a client has put beside the application.
 */
function fillingAround(element) {
  if (!element) return undefined
  for (let fiber = reactData(element, 'Fiber'); fiber; fiber = fiber.return) {
    const filling = fiber.memoizedProps?.slotKey && fillingOf(fiber.memoizedProps.entry)
    if (filling) return filling
  }
  return fillingAround(element.parentElement)
}

/** @param {Element} element */
function isField(element) {
  if (element instanceof HTMLInputElement) return !BUTTON_TYPES.includes(element.type)
  return element instanceof HTMLTextAreaElement || element.matches('[contenteditable="true"]')
}

/**
 * A box that is styled by hand hides behind its label.
 * @param {HTMLElement} element
 */
const faceOf = (element) => (element instanceof HTMLInputElement && !isField(element) && element.labels?.[0]) || element

/** @param {HTMLElement} element */
function nameOf(element) {
  const { labels, placeholder, name, type, value } = /** @type {Partial<HTMLInputElement>} */ (element)
  const ownText = isField(element) || element instanceof HTMLSelectElement ? '' : element.textContent || (/button|submit/.test(type ?? '') && value)
  const names = [element.ariaLabel, labels?.[0]?.textContent, ownText, element.title, placeholder, name, type, element.localName]
  return squeeze(String(names.find((text) => typeof text === 'string' && text.trim()))).slice(0, 60).toWellFormed()
}

/**
 * Reports whether a click would reach the element, and not a dialog in front of it.
 * @param {HTMLElement} element
 */
function isUncovered(element) {
  const face = faceOf(element)
  const hits = () => {
    const { x, y, width, height } = face.getBoundingClientRect()
    return face.contains(document.elementFromPoint(x + width / 2, y + height / 2))
  }
  return hits() || (face.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' }), hits())
}

/** @param {HTMLElement} element */
function isControl(element) {
  const listens = () => (reactData(element, 'Props')?.onClick || (!reactData(element, 'Props') && element.onclick)) && !element.querySelector(PRESSABLE)
  return (element.matches(PRESSABLE) || listens()) && !element.closest(OUT_OF_BOUNDS) && faceOf(element).checkVisibility({ visibilityProperty: true })
}

/** @param {HTMLElement} element */
function waysToUse(element) {
  const label = nameOf(element)
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter(({ disabled, hidden }) => !disabled && !hidden).slice(0, MOST_OPTIONS)
    // The one that is picked at first is a change only after another.
    return options.toReversed().map(({ index, text }) => ({ label: squeeze(text), verb: 'picking', option: index }))
  }
  const ticks = element.matches('[type="checkbox"], [type="radio"], [role="checkbox"], [role="radio"], [role="switch"]')
  return [{ label, verb: isField(element) ? 'filling' : ticks ? 'ticking' : 'pressing' }]
}

/** Lists the subject's controls that a user could reach now. */
function listControls() {
  /** @type {Map<string, number>} */
  const namesakes = new Map()
  controls = []
  for (const element of document.body.querySelectorAll('*')) {
    if (!(element instanceof HTMLElement) || !isControl(element)) continue
    const filling = fillingAround(element)
    if (filling && filling.owner !== subject) continue
    for (const way of waysToUse(element)) {
      // A counter in a label does not make a new control, and only its place tells one without a label from the next.
      const name = [filling?.name, filling && idOf(filling), way.verb, way.label.replace(/\d+/g, '#')].join('\n')
      const nth = namesakes.get(name) ?? 0
      namesakes.set(name, nth + 1)
      const isRow = nth >= MOST_NAMESAKES && !isField(element) && ![element.localName, element.getAttribute('type'), 'submit'].includes(way.label)
      if (!isRow && isUncovered(element)) controls.push({ ...way, element, key: `${name}\n${nth}`, isField: isField(element), closes: CLOSING.test(way.label) })
    }
  }
  return controls.map((control) => ({ ...control, element: undefined }))
}

/** @param {HTMLElement} element */
function click(element) {
  const { x, y, width, height } = element.getBoundingClientRect()
  const init = { bubbles: true, cancelable: true, composed: true, view: window, clientX: x + width / 2, clientY: y + height / 2 }
  const pointer = { ...init, pointerId: 1, pointerType: 'mouse', isPrimary: true }
  element.dispatchEvent(new PointerEvent('pointerdown', { ...pointer, buttons: 1 }))
  if (element.dispatchEvent(new MouseEvent('mousedown', { ...init, buttons: 1, detail: 1 }))) element.focus()
  element.dispatchEvent(new PointerEvent('pointerup', pointer))
  element.dispatchEvent(new MouseEvent('mouseup', { ...init, detail: 1 }))
  element.dispatchEvent(new PointerEvent('click', { ...pointer, detail: 1 }))
}

/**
 * @param {EventTarget} target
 * @param {string} key
 */
function strike(target, key) {
  for (const type of ['keydown', 'keyup']) target.dispatchEvent(new KeyboardEvent(type, { key, code: key, bubbles: true, cancelable: true }))
}

/**
 * Sets a value past React's own setter, which would hide the change from it.
 * @param {HTMLInputElement | HTMLSelectElement} element
 * @param {string} value
 */
function setValue(element, value) {
  Reflect.set(Object.getPrototypeOf(element), 'value', value, element)
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }))
}

/**
 * Replaces the text through the browser's editor, which keeps to the field's limits.
 * @param {HTMLElement} element
 * @param {string} text
 */
async function type(element, text) {
  element.focus()
  document.execCommand('selectAll')
  // A rich editor learns of the selection from an event.
  if (element.isContentEditable) await nextFrame()
  document.execCommand(text ? 'insertText' : 'delete', false, text)
}

/** @param {HTMLElement} element */
async function fill(element) {
  if (element instanceof HTMLInputElement && /number|range/.test(element.type)) {
    const next = /** @type {HTMLInputElement} */ (element.cloneNode())
    if (next.step === 'any') next.step = '1'
    next.stepUp()
    if (next.value === element.value) next.stepDown()
    setValue(element, next.value)
  } else if (element instanceof HTMLInputElement && element.type in SAMPLES) {
    setValue(element, SAMPLES[element.type])
  } else {
    await type(element, SAMPLE_TEXT)
  }
  await nextFrame()
  if (element instanceof HTMLInputElement && element.isConnected) strike(element, 'Enter')
  element.blur()
}

/**
 * @param {string} key
 * @param {boolean} typing Whether a prompt gets an answer.
 */
async function useControl(key, typing) {
  const control = controls.find((candidate) => candidate.key === key)
  if (!control?.element.isConnected || !isControl(control.element) || !isUncovered(control.element)) return { reached: false }
  const { element, option } = control
  answersPrompts = typing
  prompted = false
  if (element instanceof HTMLSelectElement) setValue(element, element.options[option ?? 0].value)
  else if (control.isField) await fill(element)
  else click(element)
  return { reached: true, prompted }
}

window.prompt = (_message, preset) => ((prompted = true), answersPrompts ? preset || SAMPLE_TEXT : (preset ?? ''))

// A second copy of the application would only slow this one down.
window.open = new Proxy(window.open, { apply: (open) => Reflect.apply(open, window, ['about:blank']) })
