#!/usr/bin/env bash
# Builds a version and records its digests in scripts/action/release.txt. Commit that file, then tag.
#   scripts/release/record.sh VERSION [GoReleaser flags]
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/action/digests.sh
source scripts/action/digests.sh

version=${1:?usage: record.sh VERSION}

# The tag's tree would lack an edit or an ignored file, and then the digests would never match.
stray=$(
  git diff --name-only HEAD -- . ':!scripts/action/release.txt'
  build_inputs | LC_ALL=C comm -23 - <(git -c core.quotePath=false ls-files | LC_ALL=C sort)
)
if [[ -n $stray ]]; then
  printf 'commit or remove these files first:\n%s\n' "$stray" >&2
  exit 1
fi

scripts/release/build.sh "$@"
scripts/release/describe.sh "$version" >dist/release.txt
cp dist/release.txt scripts/action/release.txt
echo "Recorded $version. Commit scripts/action/release.txt, and push that commit as the tag v$version."
