#!/usr/bin/env bash
# Prints what scripts/action/release.txt must hold for the archives in dist/.
#   scripts/release/describe.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/action/digests.sh
source scripts/action/digests.sh

version=${1:?usage: describe.sh VERSION}
echo "# Written by scripts/release/record.sh. The action trusts these digests, not the release's own."
echo "version $version"
inputs=$(build_inputs_hash)
echo "inputs $inputs"
for target in {darwin,linux}_{amd64,arm64}.tar.gz windows_{amd64,arm64}.zip; do
  name=dsh-test_${version}_$target
  digest=$(sha256 <"dist/$name")
  echo "$name $digest"
done
