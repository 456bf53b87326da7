# yaml-language-server: $schema=../../schema/scenario.schema.json
# Run it with --allow-user-namespaces, which the bwrap leg needs.
schemaVersion: 1
dsh:
  version: 0.1.0-rc.8
sandbox: [landlock, bwrap]
exercise:
  - tool: cache_put
    arguments: { text: "first\nsecond\n" }
  - tool: cache_page
    arguments: { line: 2 }
    expect: { contains: second }
  - tool: cache_purge
    expect: { contains: 0 files left }
