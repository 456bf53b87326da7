export const inject = ['tools']

export function apply(ctx, config) {
  const greeter = { greet: (name) => `${config?.greeting ?? 'Hello'}, ${name}!` }
  ctx.provide('greeter', greeter)

  ctx.tools.register({
    name: 'greet',
    description: 'Greets someone by name.',
    parameters: {
      type: 'object',
      properties: { name: { type: 'string', description: 'Who to greet.' } },
      required: ['name'],
    },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async ({ name }) => greeter.greet(name),
  })
}
