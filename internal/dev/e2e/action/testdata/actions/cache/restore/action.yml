name: Stand-in for actions/cache/restore
description: Copies the entry with this key out of $TEST_CACHE.
inputs:
  path: {description: The directory to fill.}
  key: {description: The entry.}
outputs:
  cache-hit:
    description: Whether the entry exists.
    value: ${{ steps.copy.outputs.hit }}
runs:
  using: composite
  steps:
    - name: Copy
      id: copy
      shell: bash
      env:
        DIRECTORY: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        [[ -d $TEST_CACHE/$KEY ]] || exit 0
        mkdir -p "$DIRECTORY"
        cp -Rp "$TEST_CACHE/$KEY/." "$DIRECTORY"
        echo "stand-in: cache restored"
        echo hit=true >>"$GITHUB_OUTPUT"
