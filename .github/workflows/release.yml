# docs/releasing.md has the steps that come before the tag.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

concurrency: release

jobs:
  # This job compiles other people's code, so it can write nothing and uses no cache.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false
      - run: scripts/release/build.sh "${GITHUB_REF_NAME#v}"
      - name: Compare with the committed digests
        run: |
          scripts/release/describe.sh "${GITHUB_REF_NAME#v}" >dist/release.txt
          diff -u scripts/action/release.txt dist/release.txt
      - run: scripts/release/pack-npm.sh "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist
          path: |
            dist/dsh-test_*
            dist/checksums.txt
            dist/npm
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
      - uses: actions/attest-build-provenance@4d101475d8b20a2381f78447822ac1eab6504dd8 # v4.2.2
        with:
          subject-path: dsh-test_*
      # An immutable release takes no assets once it is published.
      - name: Upload to a draft, then publish it
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes --prerelease="$PRERELEASE" dsh-test_* checksums.txt
          gh release edit "$GITHUB_REF_NAME" --draft=false

  # Nobody is moved to the release until the action's own download of it has run a plugin.
  verify:
    needs: publish
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: binary
        env:
          ACTION_REPOSITORY: ${{ github.repository }}
        run: GITHUB_ACTION_PATH=$PWD scripts/action/get-binary.sh
      - name: Check that it is the release, not a source build
        env:
          DSH_TEST: ${{ steps.binary.outputs.path }}
        run: |
          "$DSH_TEST" --version | grep -F "${GITHUB_REF_NAME#v}"
          "$DSH_TEST" examples/hello-plugin

  major-tag:
    needs: verify
    if: ${{ !contains(github.ref_name, '-') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - name: Move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          major=${GITHUB_REF_NAME%%.*}
          if gh api --silent "repos/$GITHUB_REPOSITORY/git/ref/tags/$major"; then
            gh api --method PATCH "repos/$GITHUB_REPOSITORY/git/refs/tags/$major" -f sha="$GITHUB_SHA" -F force=true
          else
            gh api "repos/$GITHUB_REPOSITORY/git/refs" -f ref="refs/tags/$major" -f sha="$GITHUB_SHA"
          fi

  npm:
    needs: verify
    # A fork can release without owning the npm packages.
    if: ${{ !github.event.repository.fork }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      id-token: write
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 26
          package-manager-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
      - name: Publish the platforms, then the package that depends on them
        env:
          DIST_TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: |
          for tarball in ./npm/platforms/*.tgz ./npm/*.tgz; do
            spec=$(tar -xzOf "$tarball" package/package.json | jq -r '.name + "@" + .version')
            # What an earlier attempt published is passed over.
            [[ -n $(npm view "$spec" version 2>/dev/null) ]] || npm publish "$tarball" --provenance --access public --tag "$DIST_TAG"
          done
