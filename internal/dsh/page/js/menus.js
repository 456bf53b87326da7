// Works the composer's menus, and notes what the subject adds to them.

const COMPOSER = '[data-composer-card] :is(textarea, [contenteditable="true"])'
const MENU_OPTION = '[role="listbox"] [role="option"]'

/** @type {{owner: string, trigger?: string, command?: string}[]} */
const menuEntries = []
/** @type {Set<string>} */
const watchedMenus = new Set()

/** @param {Context} root */
function watchMenus(root) {
  for (const [name, method] of [['commandUi', 'register'], ['inputTriggers', 'registerSource']]) {
    const service = !watchedMenus.has(name) && root.get(name, false)
    if (!service) continue
    watchedMenus.add(name)
    afterCalls(service, method, (self, [added]) => {
      menuEntries.push({ owner: ownerOf(self.ctx.fiber), ...(name === 'commandUi' ? { command: added?.name } : { trigger: added?.trigger }) })
    })
  }
}

function menuFacts() {
  const own = menuEntries.filter(({ owner }) => owner === subject)
  /** @param {unknown[]} names */
  const distinct = (names) => [...new Set(names.filter((name) => typeof name === 'string'))]
  return { triggers: distinct(['/', ...own.map(({ trigger }) => trigger)]), commands: distinct(own.map(({ command }) => command)) }
}

/**
 * Replaces the draft. It is never sent.
 * @param {string} text
 */
async function compose(text) {
  if (isMenuOpen()) strike(document.activeElement ?? document, 'Escape')
  const composer = document.querySelector(COMPOSER)
  if (!(composer instanceof HTMLElement)) return
  await type(composer, '')
  if (text) await type(composer, text)
}

const isMenuOpen = () => Boolean(document.querySelector(MENU_OPTION))

/**
 * Reports whether the open menu has an option that starts with the label.
 * @param {string} label
 */
function pickOption(label) {
  /** @param {Element} option */
  const matches = (option) => !label || [...option.querySelectorAll('*')].some((part) => part.textContent?.replace(/^\//, '') === label)
  const option = [...document.querySelectorAll(MENU_OPTION)].find(matches)
  if (option instanceof HTMLElement) click(option)
  return Boolean(option)
}
