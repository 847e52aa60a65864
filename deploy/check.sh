#!/usr/bin/env bash
# Checks the files under deploy/, each with its own tool. `make check-deploy` runs it.
# It needs systemd-analyze and promtool; micromamba fetches the other tools if they are missing.
set -euo pipefail
cd "$(dirname "$0")"

cache=${TOPICSYNC_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/topicsync-test}

need() {
  command -v "$1" >/dev/null && return
  echo "$1 is not on the PATH. $2" >&2
  exit 1
}

fetch() {
  PATH=$PATH:$cache/$1/bin
  command -v "$1" >/dev/null && return
  need micromamba "Install it, or install $1 yourself."
  micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "$1"
}

check_units() {
  local complaints service
  # verify wants the program installed, and exits 0 on a key that it does not know.
  sed 's|^ExecStart=topicsync|ExecStart=true|' systemd/topicsync.service >"$work/topicsync.service"
  sed 's|^ExecStart=topicsync|ExecStart=true|' systemd/topicsync-sync.service >"$work/topicsync-sync.service"
  cp systemd/*.timer "$work"
  if ! complaints=$(systemd-analyze verify --recursive-errors=no "$work"/* 2>&1) || [[ $complaints == *topicsync* ]]; then
    echo "$complaints" >&2
    exit 1
  fi
  for service in "$work"/*.service; do
    systemd-analyze security --offline=yes --threshold=20 "$service" | tail -n 1
  done
}

need systemd-analyze "Run this on Linux, with systemd 250 or later installed."
need promtool "It comes with Prometheus: apt install prometheus."
fetch docker-compose
fetch actionlint
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

check_units
promtool check rules --lint-fatal prometheus/alerts.yaml
promtool test rules prometheus/alerts_test.yaml
docker-compose --file compose/compose.yaml config --quiet
actionlint ci/github-*.yml
echo "deploy/ is in order"
