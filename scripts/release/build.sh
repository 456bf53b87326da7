#!/usr/bin/env bash
# Builds the release archives in dist/, the same bytes on every machine. It publishes nothing.
#   scripts/release/build.sh VERSION [GoReleaser flags]
# GORELEASER may name a binary of the version below, to save compiling it.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Both decide the archives' bytes.
toolchain=go1.27.5
goreleaser_version=v2.17.0

version=${1:-}
if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
  echo "give a version such as 1.2.3 or 1.2.3-rc.1, not '$version'" >&2
  exit 2
fi

export GOTOOLCHAIN=$toolchain GOFLAGS=-mod=readonly GOWORK=off GOEXPERIMENT='' TZ=UTC DSH_TEST_VERSION=$version
unset GOOS GOARCH
goreleaser=(go run "github.com/goreleaser/goreleaser/v2@$goreleaser_version")
[[ -z ${GORELEASER:-} ]] || goreleaser=("$GORELEASER")
"${goreleaser[@]}" release --snapshot --clean "${@:2}"
