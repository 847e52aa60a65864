#!/usr/bin/env bash
# Writes dist/: an archive for each platform, a .deb and an .rpm for each Linux one, and SHA256SUMS.
# `make dist` runs it, after building the bin/topicsync that writes the completions.
#
# Usage: VERSION=v1.2.3 [MAINTAINER='Name <address>'] dist.sh OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022

nfpm=github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2
dist=$PWD/dist
committed=$(TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null || date -u +%Y%m%d%H%M%S)
PACKAGE_VERSION=$(deploy/package/version.sh "$VERSION" "$committed")
export PACKAGE_VERSION MAINTAINER=${MAINTAINER:-unspecified}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

stage() {
  local folder=$1 shell
  mkdir -p "$folder/completions"
  cp -R LICENSE README.md docs deploy "$folder"
  find "$folder/deploy" -name '*.go' -delete
  for shell in bash zsh fish; do
    bin/topicsync completion "$shell" >"$folder/completions/topicsync.$shell"
  done
  bin/topicsync completion powershell >"$folder/completions/topicsync.ps1"
  # The checkout may have been made under a stricter umask.
  chmod -R a+rX "$folder"
}

package() {
  local folder=$1 arch=$2 format
  [[ -x $work/nfpm ]] || GOBIN=$work go install -trimpath "$nfpm"
  for format in deb rpm; do
    (cd "$folder" && GOARCH=$arch "$work/nfpm" package --config deploy/package/nfpm.yaml --packager "$format" --target "$dist")
  done
}

release() {
  local os=$1 arch=$2
  local name=topicsync_${PACKAGE_VERSION}_${os}_$arch
  echo "building $name"
  stage "$work/$name"
  GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$work/$name/" ./cmd/topicsync
  if [[ $os == windows ]]; then
    (cd "$work" && zip -qr "$dist/$name.zip" "$name")
  else
    tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name"
  fi
  if [[ $os == linux ]]; then
    package "$work/$name" "$arch"
  fi
}

checksums() {
  if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

for platform in "${@:?name a platform, such as linux/amd64}"; do
  if ! grep -Fxq -- "$platform" <<<"$(go tool dist list)"; then
    echo "Go has no platform $platform. Choose from: go tool dist list" >&2
    exit 1
  fi
  if [[ $platform == windows/* ]] && ! command -v zip >/dev/null; then
    echo "zip is not on the PATH. Install it, or leave $platform out of PLATFORMS." >&2
    exit 1
  fi
done

rm -rf "$dist"
mkdir "$dist"
for platform in "$@"; do
  release "${platform%/*}" "${platform#*/}"
done
(cd "$dist" && checksums topicsync* >SHA256SUMS)
ls "$dist"
