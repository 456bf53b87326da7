#!/usr/bin/env bash
# Fails when the judges' own tests reach less than 90% of their statements.
set -euo pipefail
cd "$(dirname "$0")/.."

go test -cover ./internal/container/judge | awk '
  { print }
  match($0, /[0-9.]+% of statements/) { covered = substr($0, RSTART) + 0 }
  END { if (covered < 90) { print "The judges need tests for 90% of their statements."; exit 1 } }'
