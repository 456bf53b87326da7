export function apply() {
  throw new Error('the plugin is broken')
}
