#!/usr/bin/env bash
# Runs each fuzz target for FUZZTIME (default 20s). `go test` takes only one at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file declaration; do
  go test -run '^$' -fuzz "^${declaration#func }\$" -fuzztime "${FUZZTIME:-20s}" "./$(dirname "$file")"
done
