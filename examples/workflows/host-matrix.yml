# One job for each host. For one job with a compatibility grid, give dsh-version a list instead.
name: Plugin lifecycle on several hosts

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  lifecycle:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # A new host may be broken itself, which should not hold up a merge.
    continue-on-error: ${{ matrix.dsh == 'latest' }}
    strategy:
      fail-fast: false
      matrix:
        dsh: [0.1.0-rc.8, latest]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/dsh-testkit@v1
        with:
          dsh-version: ${{ matrix.dsh }}
