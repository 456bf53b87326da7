name: Stand-in for actions/cache/save
description: Copies a directory into $TEST_CACHE. As on GitHub, an entry is never replaced.
inputs:
  path: {description: The directory to keep.}
  key: {description: The entry.}
runs:
  using: composite
  steps:
    - name: Copy
      shell: bash
      env:
        DIRECTORY: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        mkdir "$TEST_CACHE/$KEY"
        cp -Rp "$DIRECTORY/." "$TEST_CACHE/$KEY"
        echo "stand-in: cache saved"
