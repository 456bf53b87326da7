# Also a Check with the JUnit results. On a fork's pull request the token is read-only,
# so the job warns and keeps the lifecycle's verdict.
name: Plugin lifecycle with a Check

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
    permissions:
      contents: read
      checks: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/dsh-testkit@v1
        with:
          publish-junit-check: 'true'
