name: DSH Testkit
description: Take a DeepSeek Harness plugin through its whole lifecycle on the real host, in a disposable container.
branding:
  icon: check-circle
  color: blue

# docs/action.md repeats these descriptions, and a test compares the two.
inputs:
  plugin:
    description: The plugin, as a directory, a tarball, an exact npm spec or a pinned Git spec. It overrides the scenario.
    default: ''
  dsh-version:
    description: An exact host version or `latest`, with `pypi:` before it for the wheel; several, split by commas or spaces, give a grid. It overrides the scenario.
    default: ''
  compat:
    description: Run `dsh-test compat`, which finds the hosts that the plugin works on. `dsh-version` then names the candidates.
    default: 'false'
  node-version:
    description: A major version of Node, 22, 24 or 26; several, split by commas or spaces, give a grid. It overrides the scenario.
    default: ''
  build:
    description: A package script to run before packing, or `none` to run neither `prepublishOnly` nor `build`. It overrides the scenario.
    default: ''
  timeout-minutes:
    description: A limit for the whole run. Unlike a step's own `timeout-minutes`, it keeps the report and the evidence.
    default: ''
  config:
    description: The scenario file. By default `dsh-testkit.yaml`, in the workspace or in the plugin; where both have one, name it here.
    default: ''
  output:
    description: The run directory, which must be absent or empty. By default a new one under `runner.temp`.
    default: ''
  args:
    description: More arguments for `dsh-test`, split on white space.
    default: ''
  args-json:
    description: More arguments as a JSON array of strings, in place of `args`.
    default: ''
  allow-user-namespaces:
    description: Loosen the container so that the bwrap sandbox backend can run.
    default: 'false'
  cache:
    description: Keep the prepared host in the Actions cache.
    default: 'true'
  upload-artifact:
    description: Upload the run directory. Switch it off on GitHub Enterprise Server.
    default: 'true'
  artifact-name:
    description: The artifact's name. By default unique to the matrix leg and the step.
    default: ''
  artifact-retention-days:
    description: How long the artifact is kept.
    default: '14'
  publish-junit-check:
    description: 'Create a Check on the head commit, which needs `checks: write`.'
    default: 'false'
  check-name:
    description: The Check's name. By default unique to the matrix leg and the step.
    default: ''
  from-run-id:
    description: 'Test nothing, and publish the artifacts of this run, which needs `actions: read`.'
    default: ''
  token:
    description: The token for the Check and for `from-run-id`. No other step sees it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: '`passed`, `failed`, `invalid`, `infrastructure_error`, `unsupported` or `flaky`.'
    value: ${{ steps.report.outputs.verdict || steps.publish.outputs.verdict || steps.binary.outputs.verdict }}
  exit-code:
    description: The code that the action ends with, from 0 to 5 in the order of the verdicts.
    value: ${{ steps.report.outputs.exit-code || steps.publish.outputs.exit-code || steps.binary.outputs.exit-code }}
  report:
    description: The path of `report.json`; empty when the run ended without one.
    value: ${{ steps.report.outputs.report }}
  output:
    description: The path of the run directory; empty likewise.
    value: ${{ steps.report.outputs.output }}
  artifact-name:
    description: The uploaded artifact's name.
    value: ${{ steps.report.outputs.artifact-name }}
  artifact-id:
    description: Its id.
    value: ${{ steps.upload.outputs.artifact-id }}
  artifact-url:
    description: Its address.
    value: ${{ steps.upload.outputs.artifact-url }}
  artifact-digest:
    description: Its SHA-256.
    value: ${{ steps.upload.outputs.artifact-digest }}
  check-url:
    description: The Check's address, when one was created.
    value: ${{ steps.publish.outputs.check-url }}

# Values reach scripts through env only: an expression in `run:` would become script text.
# `exec` lets a cancellation's signal reach the binary instead of the shell.
runs:
  using: composite
  steps:
    - name: Get dsh-test
      id: binary
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/get-binary.sh"

    - name: Read the inputs
      id: plan
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_CACHE: ${{ steps.binary.outputs.cache-root }}
        DSH_TESTKIT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_PLUGIN: ${{ inputs.plugin }}
        INPUT_DSH_VERSION: ${{ inputs.dsh-version }}
        INPUT_COMPAT: ${{ inputs.compat }}
        INPUT_NODE_VERSION: ${{ inputs.node-version }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_TIMEOUT_MINUTES: ${{ inputs.timeout-minutes }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ARGS_JSON: ${{ inputs.args-json }}
        INPUT_ALLOW_USER_NAMESPACES: ${{ inputs.allow-user-namespaces }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_UPLOAD_ARTIFACT: ${{ inputs.upload-artifact }}
        INPUT_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        INPUT_ARTIFACT_RETENTION_DAYS: ${{ inputs.artifact-retention-days }}
        INPUT_PUBLISH_JUNIT_CHECK: ${{ inputs.publish-junit-check }}
        INPUT_CHECK_NAME: ${{ inputs.check-name }}
        INPUT_FROM_RUN_ID: ${{ inputs.from-run-id }}
      run: exec "$DSH_TEST" github plan

    # The cache is saved here and not in a post step, so that it is written before any plugin code runs.
    - name: Restore the prepared host
      id: restore
      if: steps.plan.outputs.cache-key != ''
      continue-on-error: true
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.binary.outputs.cache-root }}/docker/prepared
        key: ${{ steps.plan.outputs.cache-key }}

    - name: Prepare the host
      id: prepare
      if: steps.plan.outputs.cache-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_CACHE: ${{ steps.binary.outputs.cache-root }}
        DSH_TESTKIT_STATE: ${{ steps.plan.outputs.state }}
      run: exec "$DSH_TEST" github prepare

    - name: Save the prepared host
      if: steps.prepare.outputs.prepared == 'true'
      continue-on-error: true
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.binary.outputs.cache-root }}/docker/prepared
        key: ${{ steps.plan.outputs.cache-key }}

    - name: Run the scenario
      id: run
      if: steps.plan.outputs.test == 'true'
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_CACHE: ${{ steps.binary.outputs.cache-root }}
        DSH_TESTKIT_STATE: ${{ steps.plan.outputs.state }}
      run: exec "$DSH_TEST" github run

    - name: Remove the containers of a run that was stopped
      if: always() && steps.plan.outputs.test == 'true' && steps.run.outcome != 'success'
      continue-on-error: true
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_CACHE: ${{ steps.binary.outputs.cache-root }}
      run: exec "$DSH_TEST" cache sweep

    - name: Annotate and summarise
      id: report
      if: always() && steps.plan.outputs.state != '' && steps.plan.outputs.relay != 'true'
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_STATE: ${{ steps.plan.outputs.state }}
      run: exec "$DSH_TEST" github report

    - name: Upload the evidence
      id: upload
      if: always() && steps.report.outputs.artifact-name != ''
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.report.outputs.artifact-name }}
        path: ${{ steps.report.outputs.output }}
        retention-days: ${{ inputs.artifact-retention-days }}
        include-hidden-files: true
        if-no-files-found: error

    - name: Publish the Check
      id: publish
      if: ${{ !cancelled() && (steps.plan.outputs.check == 'true' || steps.plan.outputs.relay == 'true') }}
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_STATE: ${{ steps.plan.outputs.state }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$DSH_TEST" github publish

    - name: End with the run's exit code
      if: always() && steps.plan.outputs.state != ''
      shell: bash
      env:
        DSH_TEST: ${{ steps.binary.outputs.path }}
        DSH_TESTKIT_STATE: ${{ steps.plan.outputs.state }}
      run: exec "$DSH_TEST" github finish
