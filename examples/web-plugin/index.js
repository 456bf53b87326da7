import manifest from './package.json' with { type: 'json' }

export const inject = ['webServer']

export function apply(ctx) {
  // ctx.effect takes the route away again when the plugin is switched off.
  ctx.effect(() =>
    ctx.webServer.register({
      kind: 'exact',
      path: '/uptime/status',
      handler(_request, response) {
        response.setHeader('content-type', 'application/json')
        response.end(JSON.stringify({ version: manifest.version, seconds: Math.round(process.uptime()) }))
      },
    }),
  )
}
