name: Stand-in for actions/upload-artifact
description: Copies a directory into $TEST_ARTIFACTS. As on GitHub, links are followed and a repeated name fails.
inputs:
  name: {description: The artifact.}
  path: {description: The directory to upload.}
  retention-days: {description: Ignored.}
  include-hidden-files: {description: Ignored.}
  if-no-files-found: {description: Ignored.}
outputs:
  artifact-id:
    description: The number of artifacts so far.
    value: ${{ steps.copy.outputs.id }}
  artifact-url:
    description: Where the copy is.
    value: ${{ steps.copy.outputs.url }}
  artifact-digest:
    description: A checksum of the report.
    value: ${{ steps.copy.outputs.digest }}
runs:
  using: composite
  steps:
    - name: Copy
      id: copy
      shell: bash
      env:
        DIRECTORY: ${{ inputs.path }}
        NAME: ${{ inputs.name }}
      run: |
        mkdir "$TEST_ARTIFACTS/$NAME"
        cp -RL "$DIRECTORY/." "$TEST_ARTIFACTS/$NAME"
        all=("$TEST_ARTIFACTS"/*)
        printf 'id=%s\nurl=%s\ndigest=%s\n' "${#all[@]}" "file://$TEST_ARTIFACTS/$NAME" "$(cksum <"$DIRECTORY/report.json")" >>"$GITHUB_OUTPUT"
