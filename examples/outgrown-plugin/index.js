export const inject = ['tools']

export function apply(ctx) {
  ctx.tools.register({
    name: 'count_events',
    description: 'Says how long this session has become.',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    // Later hosts have no session.events. `dsh-test compat` finds the first of them.
    execute: async (_args, { agent }) => `This session holds ${agent.session.events.length} events.`,
  })
}
