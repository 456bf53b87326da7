# Run through scripts/release/build.sh. The archives' digests are committed before the tag,
# so nothing here may depend on the commit, the clock or the machine.
version: 2
project_name: dsh-test

env:
  - CGO_ENABLED=0

snapshot:
  version_template: '{{ .Env.DSH_TEST_VERSION }}'

builds:
  - &build
    id: linux
    main: ./cmd/dsh-test
    goos: [linux]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=false]
    ldflags: ['-s -w -X main.version={{ .Version }}']
    # The same moment as below. An archive takes the program's time from the file.
    mod_timestamp: '1767225600'
    hooks:
      post:
        - mkdir -p dist/workers
        - cp "{{ .Path }}" dist/workers/dsh-test-linux-{{ .Arch }}
  - <<: *build
    id: desktop
    goos: [darwin, windows]
    hooks: {}

archives:
  - &archive
    id: linux
    ids: [linux]
    name_template: dsh-test_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [tar.gz]
    builds_info: &program {owner: root, group: root, mode: 0755, mtime: '2026-01-01T00:00:00Z'}
    files:
      - &license
        src: LICENSE
        info: {owner: root, group: root, mode: 0644, mtime: '2026-01-01T00:00:00Z'}
  # The container needs a Linux worker, and the engine's architecture need not be the machine's.
  - <<: *archive
    id: desktop
    ids: [desktop]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - *license
      - {src: dist/workers/*, strip_parent: true, info: *program}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

# The release workflow publishes, after it has compared the digests.
release:
  disable: true
