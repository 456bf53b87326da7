# A Check for pull requests from forks. Use it beside read-only.yml, on the default branch.
# It checks nothing out and runs no plugin: it only reads report.json from the other run's artifact.
name: Plugin lifecycle Check

on:
  workflow_run:
    workflows: [Plugin lifecycle]
    types: [completed]

permissions: {}

jobs:
  publish:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      checks: write
    steps:
      - uses: org/dsh-testkit@v1
        with:
          from-run-id: ${{ github.event.workflow_run.id }}
          publish-junit-check: 'true'
