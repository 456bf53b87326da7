# DSH changes often. This shows within a day when a new host breaks our plugins or one of our checks.
name: Newest DSH

on:
  schedule:
    - cron: '23 5 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plugins:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      list: ${{ steps.find.outputs.list }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: find
        run: echo "list=$(dirname examples/*/package.json | jq -Rnc '[inputs]')" >>"$GITHUB_OUTPUT"

  test:
    needs: plugins
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        plugin: ${{ fromJSON(needs.plugins.outputs.list) }}
        # As the host was on the day of its release, and as a user who installs it today gets it.
        resolution: [release, latest]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        with:
          plugin: ${{ matrix.plugin }}
          dsh-version: latest
          args: --host-resolution ${{ matrix.resolution }}
