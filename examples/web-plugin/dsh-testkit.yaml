schemaVersion: 1
dsh:
  version: 0.1.0-rc.8
expect:
  rows: [uptime]
http:
  routes:
    - id: status
      path: /uptime/status
      expect:
        json:
          version: $subject.packageVersion
browser:
  expect:
    - selector: '[data-uptime]'
      text: The host has been up for
checks:
  browser: required
