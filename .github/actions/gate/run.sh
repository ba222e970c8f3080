#!/usr/bin/env bash
# The steps of the action beside this file, whose inputs arrive as GATE_ variables.
set -euo pipefail

fail() {
	echo "loopbench action: $1" >&2
	exit 2
}

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# Builds the copy of loopbench that came with the action, not the repository under test.
build() {
	command -v go >/dev/null || fail "Go is not installed: run actions/setup-go first"
	# From 1.21 on, Go fetches the newer toolchain that loopbench needs.
	[[ ! $(GOTOOLCHAIN=local go version) =~ \ go1\.(1?[0-9]|20)[^0-9] ]] ||
		fail "this Go is too old to build loopbench: give actions/setup-go \"go-version: stable\", whatever go.mod says"
	local work
	work=$(mktemp -d "$RUNNER_TEMP/loopbench.XXXXXX")
	cd "$(dirname "$0")/../../.."
	# The user's flags are for the user's module.
	GOTOOLCHAIN=auto GOFLAGS='' GOWORK=off CGO_ENABLED=0 go build -buildvcs=false -o "$work/bin/" ./cmd/loopbench
	output work "$work"
}

measure() {
	# The pull request's code is about to run.
	[[ ${GITHUB_EVENT_NAME:-} != pull_request_target ]] ||
		fail "pull_request_target would run the pull request's code with a write token: use pull_request"
	local command=("$LOOPBENCH" gate) flags=(--out "$out") words test_flags
	local base=${GATE_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
	[[ -z $base ]] || flags+=(--base "$base")
	[[ -z ${GATE_BENCH:-} ]] || flags+=(--bench "$GATE_BENCH")
	[[ -z ${GATE_SHARD:-} ]] || flags+=(--shard "$GATE_SHARD")
	[[ -z ${GATE_PREPARE:-} ]] || flags+=(--prepare "$GATE_PREPARE")
	# The flags for the test binaries start at "--", and so must stay at the end.
	words=" ${GATE_ARGS:-}"
	test_flags=${words#"${words%%[[:space:]]--[[:space:]]*}"}
	words=${words%"$test_flags"}
	if [[ -n ${GATE_SCRIPT:-} ]]; then
		command=("$GATE_SCRIPT")
	else
		words+=" ${GATE_PACKAGES:-}"
	fi
	set -f
	# shellcheck disable=SC2206 # Split on purpose, with globbing off.
	flags+=($words)
	[[ ${GATE_ACCEPT:-} != true ]] || flags+=(--allow . --ignore corpus)
	# shellcheck disable=SC2206 # Likewise.
	flags+=($test_flags)

	local status=0
	"${command[@]}" "${flags[@]}" || status=$?
	if [[ -z ${GATE_SHARD:-} ]]; then
		conclude "$status"
	fi
	# A shard fails only if it has no result. The merge step gives the verdict.
	[[ -f $out/gate.json ]] || exit $((status == 0 ? 2 : status))
	publish "loopbench-$GATE_ID-shard-${GATE_SHARD%%/*}"
}

merge() {
	local status=0
	"$LOOPBENCH" gate merge --out "$out" "$GATE_WORK/in" || status=$?
	conclude "$status"
}

comment() {
	"$LOOPBENCH" gate comment --allow-missing --id "$GATE_ID" --label "${GATE_LABEL:-}" "$GATE_WORK/in/gate.json"
}

# Writes the job summary, and exits with the given status. The summary needs no
# token, so pull requests from forks get it too.
conclude() {
	"$LOOPBENCH" gate comment --summary-only --allow-missing --label "${GATE_LABEL:-}" "$out/gate.json"
	if [[ -f $out/gate.json ]]; then
		publish "loopbench-$GATE_ID"
		! grep -q '^  "verdict": "inconclusive"' "$out/gate.json" ||
			echo "::warning title=Benchmark gate::INCONCLUSIVE: this is not a pass. See the job summary."
	fi
	exit "$1"
}

publish() {
	output artifact "$1"
	output verdict "$(sed -n 's/^  "verdict": "\([a-z]*\)".*/\1/p' "$out/gate.json" | head -n 1)"
}

case ${1:-} in
build) build ;;
measure | merge | comment)
	[[ ${GATE_ID:-} =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ ]] || fail "the id must be letters, digits, dots and dashes"
	export LOOPBENCH=$GATE_WORK/bin/loopbench
	out=$GATE_WORK/out
	"$1"
	;;
*) fail "the step must be measure, merge or comment" ;;
esac
