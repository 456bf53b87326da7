# shellcheck shell=bash
# Hashes that the action and the release scripts must compute alike. Source it; it keeps to macOS's bash 3.2.

if command -v sha256sum >/dev/null; then
  sha256_tool=(sha256sum)
else
  sha256_tool=(shasum -a 256)
fi

# Prints the SHA-256 of standard input.
sha256() { "${sha256_tool[@]}" | cut -c1-64; }

# Lists the files that can reach the binary, embedded ones of any kind included. Run it at the root of the tree.
build_inputs() {
  find go.mod go.sum .goreleaser.yaml cmd internal \
    \( -name testdata -o -name node_modules -o -name .dsh-testkit -o -path internal/dev/e2e \) -prune \
    -o -type f ! -name '*_test.go' -print | LC_ALL=C sort
}

# Prints one hash over their names and contents. Windows marks each name with a star, which is taken off.
build_inputs_hash() {
  build_inputs | tr '\n' '\0' | xargs -0 "${sha256_tool[@]}" | sed 's/ \*/  /' | sha256
}

# Prints what scripts/action/release.txt records for a key: "version", "inputs" or an archive's name.
recorded() { awk -v key="$1" '$1 == key { print $2 }' scripts/action/release.txt; }
