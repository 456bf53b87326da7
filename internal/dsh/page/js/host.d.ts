// The parts of the host's page that these scripts rely on. The control visit shows whether a host still has them.

interface Registration {
  id: string
  chunk?: string
  factory(require: (id: string) => any): any
}

interface ModuleLoader {
  load(registration: Registration): void
}

interface LoaderEntry {
  options: { name: string }
  fiber?: Fiber
}

interface Fiber {
  state: number
  entry?: LoaderEntry
  inject: Record<string, unknown>
  parent: Context
  await(): Promise<unknown>
}

interface Context {
  root: Context
  fiber: Fiber
  reflect: { store: Record<symbol, { name: string }> }
  get(name: string, strict?: boolean): any
  on(event: string, listener: (fiber: Fiber) => void, options?: { global: boolean }): void
}

interface SlotEntry {
  component: any
  options: { id?: string; key?: string; label?: string | (() => string) }
  children?: Record<string, unknown>
}

interface Window {
  __ModuleLoader__: ModuleLoader
  __DSH_BOOT__?: { entries: { id: string; url: string }[]; batches?: { url: string; entries: string[] }[] }
}
