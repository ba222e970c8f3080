#!/usr/bin/env bash
# Builds release archives of the loopbench command, with their checksums.
#
#   scripts/release.sh [OS/ARCH...]
#
# VERSION names the release (default: git describe), and DIST the folder (default: dist).
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
mkdir -p "${DIST:=dist}"
dist=$(cd "$DIST" && pwd)
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The binary holds other people's code, fonts and vocabularies, whose licences travel with it.
copy_licences() {
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/loopbench | sort -u |
    while read -r module dir; do
      mkdir -p "$1/$module"
      find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
        -exec install -m 644 {} "$1/$module" \;
    done
}

export CGO_ENABLED=0
for target in "$@"; do
  export GOOS=${target%/*} GOARCH=${target#*/}
  name=loopbench_${version}_${GOOS}_${GOARCH}
  mkdir "$work/$name"
  go build -trimpath -ldflags "-w -X $(go list ./internal/provenance).release=$version" -o "$work/$name/" ./cmd/loopbench
  cp -R LICENSE README.md docs "$work/$name"
  copy_licences "$work/$name/licences"
  if [ "$GOOS" = windows ]; then
    # Git writes zip files, and is here already.
    archive=$name.zip
    repo=(git -C "$work" --git-dir="$work/zip.git" --work-tree="$work" -c core.autocrlf=false)
    "${repo[@]}" init --quiet
    "${repo[@]}" read-tree --empty
    "${repo[@]}" add --force "$name"
    "${repo[@]}" archive --output "$dist/$archive" "$("${repo[@]}" write-tree)"
  else
    archive=$name.tar.gz
    tar -czf "$dist/$archive" -C "$work" "$name"
  fi
  echo "$dist/$archive"
done

cd "$dist"
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" "loopbench_${version}"_* >SHA256SUMS
