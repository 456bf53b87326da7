# yaml-language-server: $schema=../../schema/scenario.schema.json
schemaVersion: 1
exercise:
  - tool: count_events
    expect:
      contains: This session holds
