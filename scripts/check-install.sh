#!/usr/bin/env bash
# Installs loopbench in each way that a user can, and runs what it gets: from a
# release archive, by go install, and as a library. The last two take the HEAD
# commit from a local git URL. Arguments go to "loopbench run".
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "check-install: $*" >&2
  exit 1
}

# try_command BINARY ARG... runs the suite in an empty folder, with no Go on the PATH.
try_command() (
  binary=$1
  shift
  cd "$(mktemp -d "$work/empty.XXXXXX")"
  "$binary" --version
  PATH=/nonexistent "$binary" run "$@"
  [ -s .loopbench/run.html ] || fail "$binary run wrote no page"
)

echo "== from a release archive"
VERSION=v0.0.0-check DIST=$work/dist scripts/release.sh "$(go env GOOS)/$(go env GOARCH)"
tar -xzf "$work"/dist/*.tar.gz -C "$work"
released=$(echo "$work"/loopbench_*/loopbench)
[ "$("$released" --version)" = "loopbench version v0.0.0-check" ] || fail "the archive's binary has the wrong version"
try_command "$released" "$@"

# Git finds the module's address in a local clone. A module cache of its own keeps
# that clone out of the real one, which still serves the dependencies.
git init --quiet --bare --initial-branch=main "$work/origin.git"
git -C "$work/origin.git" fetch --quiet --update-shallow "$PWD" HEAD:refs/heads/main
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
GOFLAGS="$(go env GOFLAGS) -trimpath -modcacherw"
export GOPROXY GOFLAGS GOMODCACHE=$work/modules GOBIN=$work/bin GOPRIVATE=${module%/*} GOWORK=off CGO_ENABLED=0
export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0=url.file://$work/origin.git.insteadOf GIT_CONFIG_VALUE_0=https://$module
mkdir "$work/user"
cd "$work/user"

echo "== by go install"
go install "$module/cmd/loopbench@main"
try_command "$GOBIN/loopbench" "$@"

echo "== as a library"
cat >main.go <<GO
package main

import (
	"fmt"
	"log"

	"$module/encode"
	"$module/tokencount"
)

func main() {
	body, err := encode.Full([]string{"hello world"})
	if err != nil {
		log.Fatal(err)
	}
	enc, err := tokencount.Load("o200k_base")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(body), enc.Count("hello world"))
}
GO
go mod init example.com/user
go get "$module/encode@main" "$module/tokencount@main"
output=$(go run .)
[ "$output" = '["hello world"] 2' ] || fail "the program printed $output"
linked=$(go list -deps -f '{{with .Module}}{{.Path}}{{end}}' . | sort -u)
allowed="example.com/user|$module|github.com/(pkoukk/tiktoken-go-loader|zeebo/xxh3|klauspost/cpuid/v2)|golang.org/x/sys"
if grep -vxE "$allowed" <<<"$linked"; then
  fail "the libraries pull in the modules above"
fi
echo "$linked"
