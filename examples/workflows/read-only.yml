# The default, and safe on pull requests from forks: annotations, a job summary and the evidence, with no API write.
name: Plugin lifecycle

on:
  pull_request:
  # A pull request can read the default branch's cache, so this keeps the host warm for forks.
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  lifecycle:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/dsh-testkit@v1
