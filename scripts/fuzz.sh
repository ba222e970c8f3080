#!/usr/bin/env bash
# Runs each fuzz target in turn, and lists those that failed.
#
#   scripts/fuzz.sh [TIME [PATTERN]]     # default: 2m each, all targets
#
# Go saves a failing input under the package's testdata/fuzz, where go test then runs it.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=()
while IFS=: read -r file target; do
  package=./$(dirname "$file")
  echo "== $package $target"
  go test "$package" -run '^$' -fuzz "^$target\$" -fuzztime "${1:-2m}" -fuzzminimizetime 1x </dev/null | tail -n 30 ||
    failed+=("$package $target")
done < <(git grep -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | sed 's/:func /:/' | grep -E "${2:-.}")

if [ ${#failed[@]} -gt 0 ]; then
  printf 'failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
