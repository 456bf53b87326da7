schemaVersion: 1
name: my-plugin
suite: quick
subject:
  source: .
  updateFrom: my-plugin@1.0.0
  build: build
dsh:
  version: 0.1.0-rc.8
profile: web
expect:
  boot: success
  rows: []
  services: []
  tools: [my_tool]
exercise:
  - tool: my_tool
    arguments: {name: 世界}
    expect: {contains: text, value: any, error: false}
recovery:
  onBootFailure: remove-plugin
observers:
  filesystem: required
  process: preferred
  ports: preferred
  network: off # text, as in YAML 1.2
  canary: preferred
timeouts:
  installMs: 900000
  bootMs: 30000
  cleanupMs: 30000
  overallMs: 600000
http:
  routes:
    - id: status
      method: POST
      path: /my-plugin/status
      headers: {Accept: application/json}
      body: {ping: true}
      expect:
        status: 200
        json: {build.version: $subject.packageVersion}
browser:
  smoke: {kind: turn-status-text, path: /, expectedText: text, timeoutMs: 5000}
  expect: [{text: text}, {selector: css}]
checks:
  turn: preferred
  sessions: preferred
  toggle: off
  browser: preferred
  use: required
with: [../companion]
config: {my-row: {limit: 3}}
env: {MY_MODE: test}
sandbox: [landlock, bwrap]
allow:
  residue: [dsh-home/my-plugin/**]
  network: ['*.example.test']
  builds: [native-addon]
  findings: [{code: toggle.leak, match: route, reason: known}]
node: [22, 26]
skip: [delete_all]
