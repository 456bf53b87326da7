// Waits for the page to boot.

const isMounted = () => Boolean(document.querySelector('[data-slot="root"], [data-slot-error="root"]'))

function bootScreenText() {
  const screen = document.querySelector('[data-dsh-boot]')
  return screen instanceof HTMLElement ? screen.innerText : ''
}

/** Resolves to whether the application came up, as soon as it has or has given up. */
async function awaitBoot() {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'))
  const refused = load?.responseStatus >= 400
  await until(() => refused || isMounted() || /Failed to load/.test(document.querySelector('[data-dsh-boot]')?.textContent ?? ''))
  return isMounted()
}

// With only loopback the browser calls itself offline, and a page then gives up its own host.
Object.defineProperty(Navigator.prototype, 'onLine', { get: () => true })

// Without a GPU, the boot screen's spinner and the blur behind dialogs cost a good part of the visit.
const thrift = new CSSStyleSheet()
thrift.replaceSync('[data-dsh-boot] * { animation: none !important } [role="presentation"] > * { backdrop-filter: none !important }')
document.adoptedStyleSheets.push(thrift)
