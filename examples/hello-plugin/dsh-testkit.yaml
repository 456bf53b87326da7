# yaml-language-server: $schema=../../schema/scenario.schema.json
schemaVersion: 1
dsh:
  version: 0.1.0-rc.8
expect:
  rows: [hello]
  services: [greeter]
  tools: [greet]
exercise:
  - tool: greet
    arguments: { name: Ada }
    expect:
      contains: Hello, Ada!
