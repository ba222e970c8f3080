#!/bin/sh
# Runs the suite under "go test -bench", then prints a benchstat table for each
# family, with the forms as columns and the baseline first.
#
# Usage: scripts/bench.sh [flags for go test]
#
#   scripts/bench.sh -bench Encode -count 10
#   scripts/bench.sh -corpus transcript.json -sizes 256
#
# The samples are kept in $OUT/bench.txt. OUT is .loopbench unless set.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
out=${OUT:-.loopbench}
if [ ! -d "$out" ]; then
	mkdir -p -- "$out"
	echo '*' >"$out/.gitignore"
fi
out=$(CDPATH='' cd -- "$out" && pwd)
samples=$out/bench.txt.$$
trap 'rm -f "$samples" "$samples.ok"' EXIT
trap 'exit 2' HUP INT TERM

# go runs in the repository, so a transcript needs its full path.
previous=
for arg; do
	shift
	case $previous:$arg in
	-corpus:[!/]* | --corpus:[!/]*) arg=$PWD/$arg ;;
	*:-corpus=[!/]* | *:--corpus=[!/]*) arg=-corpus=$PWD/${arg#*=} ;;
	esac
	set -- "$@" "$arg"
	previous=$arg
done

# Of two flags with one name, go test takes the later.
{ go -C "$root" test ./bench -run '^$' -bench . -count 6 -benchtime 100ms -timeout 0 "$@" && : >"$samples.ok"; } | tee "$samples" >&2
if [ ! -f "$samples.ok" ] || ! grep -q '^Benchmark.*ns/turn' "$samples"; then
	echo "bench.sh: go test failed or ran no benchmark; earlier results are untouched" >&2
	exit 2
fi
mv -- "$samples" "$out/bench.txt"

# benchstat takes one baseline for all that it is given, so each family goes alone.
while read -r family forms; do
	grep -q "^Benchmark$family/" "$out/bench.txt" || continue
	printf '\n== %s\n' "$family"
	go -C "$root" tool benchstat -filter ".name:$family .unit:(ns/turn OR B/op OR lost-tokens/op)" -col "/impl@($forms)" "$out/bench.txt"
done <<FAMILIES
Rebuild join quadratic parallel incremental
Encode full layers incremental
TokenCount recount sha256 cached running
Trim quadratic linear
Decode concat builder
Loop naive tuned wire
CacheBreakEven plain cached
FAMILIES
