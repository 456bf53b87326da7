# One run spread over three jobs and joined again. For many plugins, start the first `args` with `batch LIST`.
name: Plugin lifecycle in shards

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/dsh-testkit@v1
        # A shard's result is partial. The merge gives the verdict.
        continue-on-error: true
        with:
          args: --repeat 12 --shard ${{ matrix.shard }}/3
          artifact-name: shard-${{ matrix.shard }}

  merge:
    needs: shard
    # A skipped job would count as a pass. A missing shard makes the merge fail.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          path: shards
      # This runs `dsh-test merge DIR... --output DIR`, and annotates, summarises and uploads the result.
      - uses: org/dsh-testkit@v1
        with:
          args: merge shards/shard-1 shards/shard-2 shards/shard-3
          output: merged
          cache: 'false'
