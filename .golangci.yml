version: "2"
run:
  build-tags: [e2e, soak]
linters:
  enable: [depguard, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    depguard:
      rules:
        # A list of what is allowed, so that no new way to do I/O slips in. `$` ends a name that is no prefix.
        pure:
          list-mode: strict
          files: ["**/internal/container/{facts,judge,builder}/*.go", "!$test"]
          allow:
            - bytes$
            - cmp$
            - encoding/json/
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - net/url$
            - path$
            - reflect$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - time$
            - unicode
            - github.com/Masterminds/semver/v3$
            - github.com/agnivade/levenshtein$
            - github.com/bmatcuk/doublestar/v4$
            - github.com/go-sourcemap/sourcemap$
            - github.com/org/dsh-testkit/internal/container/facts$
            - github.com/org/dsh-testkit/internal/container/judge$
            - github.com/org/dsh-testkit/internal/shared/canary$
            - github.com/org/dsh-testkit/internal/shared/guess$
            - github.com/org/dsh-testkit/internal/shared/manifest$
            - github.com/org/dsh-testkit/internal/shared/report$
            - github.com/org/dsh-testkit/internal/shared/scenario$
            - github.com/org/dsh-testkit/internal/shared/suggest$
            - github.com/org/dsh-testkit/internal/shared/wire$
            - github.com/org/dsh-testkit/internal/shared/words$
        container:
          files: ["**/internal/{container,dsh,shared}/**", "!$test"]
          deny:
            - {pkg: github.com/org/dsh-testkit/internal/caller, desc: the worker never sees a token or the caller's disk}
            - {pkg: github.com/docker, desc: only a runner talks to the engine}
        shared:
          files: ["**/internal/shared/**", "!$test"]
          deny:
            - {pkg: github.com/org/dsh-testkit/internal/container, desc: both sides import what is shared}
            - {pkg: github.com/org/dsh-testkit/internal/dsh, desc: both sides import what is shared}
        # The command line has the entry point that a runner starts.
        caller:
          files: ["**/internal/caller/**", "!**/internal/caller/cli/*.go", "!$test"]
          deny:
            - {pkg: github.com/org/dsh-testkit/internal/container, desc: the caller reaches the worker only through the wire}
        product:
          files: ["!**/internal/dev/**", "!$test"]
          deny:
            - {pkg: github.com/org/dsh-testkit/internal/dev, desc: it is for tests and tools}
        json:
          deny:
            - {pkg: encoding/json$, desc: use encoding/json/v2}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
