// The page runs this file as a classic script, and looks for a factory under the package's name.
window.__ModuleLoader__.load({
  id: 'dsh-uptime',
  factory(require) {
    const { createElement, useEffect, useState } = require('react')

    function UptimeSection() {
      const [text, setText] = useState('Asking the host…')
      useEffect(() => {
        fetch('/uptime/status')
          .then((response) => response.json())
          .then(({ seconds }) => setText(`The host has been up for ${seconds} s.`))
          .catch(() => setText('The host did not answer.'))
      }, [])
      return createElement('p', { 'data-uptime': '' }, text)
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        // slots.inject waits until the settings dialog has declared the slot.
        ctx.slots.inject('settings.section', () =>
          ctx.slots.register({ name: 'settings.section', id: 'uptime', order: 100, label: () => 'Uptime' }, UptimeSection),
        )
      },
    }
  },
})
