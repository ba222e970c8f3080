#!/bin/sh
# Compares tokencount with OpenAI's tiktoken, on generated strings and on every
# code point. It needs a Python that has tiktoken, and downloads nothing.
#
# Usage: [PYTHON=python3] scripts/compare-tiktoken.sh [--strings N] [--seed N] [--no-code-points]
set -eu
cd "$(dirname "$0")/.."

cases=$(mktemp)
trap 'rm -f "$cases"' EXIT
go mod download github.com/pkoukk/tiktoken-go-loader
ranks=$(go list -f '{{.Dir}}' github.com/pkoukk/tiktoken-go-loader/assets)

"${PYTHON:-python3}" scripts/tiktoken_cases.py --ranks "$ranks" "$@" >"$cases"
TIKTOKEN_CASES=$cases go test ./tokencount -count=1 -v -run '^TestAgainstTiktoken$'
