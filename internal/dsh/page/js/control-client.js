window.__ModuleLoader__.load({
  id: 'dsh-testkit-control',
  factory: (require) => ({
    inject: ['slots'],
    /** @param {any} ctx */
    apply(ctx) {
      // The visit opens the same panes as for a plugin, so what the host logs and stores there is in the control too.
      for (const name of ['settings.section', 'settings.plugins.tab']) {
        const options = { name, id: 'dsh-testkit-control', order: 1000, label: () => 'Control' }
        ctx.slots.inject(name, () => ctx.slots.register(options, () => require('react').createElement('button', null, 'Control')))
      }
    },
  }),
})
