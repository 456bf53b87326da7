# Both of the host's sandbox backends. Left alone, an Ubuntu runner gets Landlock while most desktops get bwrap.
# User namespaces expose more of the kernel to the plugin: use this on disposable runners only.
name: Plugin lifecycle under both sandboxes

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  lifecycle:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Let bwrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: org/dsh-testkit@v1
        with:
          allow-user-namespaces: 'true'
          args: --sandbox landlock,bwrap
