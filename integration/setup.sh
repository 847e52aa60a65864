#!/bin/sh
# Usage: setup.sh demo|unit|servers|test
# Installs the programs that a make target lacks. If it cannot install them all,
# it installs none, and names each of them and the one command that does.
set -eu

has() { command -v "$1" >/dev/null; }

missing='' packages='' by_hand='' sudo='sudo '
[ "$(id -u)" -ne 0 ] || sudo=''

# lacks NAME APT-PACKAGES BREW-PACKAGES
lacks() {
  missing="$missing${missing:+, }$1"
  if has brew && ! has apt-get; then packages="$packages $3"; else packages="$packages $2"; fi
}

# The tests fetch Gitea and Kerberos into their cache, given any kind of conda.
fetchable() {
  cache=${TOPICSYNC_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/topicsync-test}
  has micromamba || has mamba || has conda || ls "$cache/$1"-*/.complete >/dev/null 2>&1
}

check_demo() {
  has git || lacks Git git git
}

check_unit() {
  check_demo
  { has ssh && has ssh-keygen; } || lacks OpenSSH openssh-client openssh
  { has gpg && has gpg-agent; } || lacks GnuPG 'gpg gpg-agent' gnupg
}

check_servers() {
  java --list-modules 2>/dev/null | grep -Eq '^java.base@(1[7-9]|[2-9][0-9])' || lacks 'Java 17 or later' default-jre-headless temurin
  has mvn || lacks Maven maven maven
  if ! has gitea && ! fetchable gitea; then
    lacks Gitea curl gitea
    # Debian has no package of it.
    if has apt-get; then
      by_hand="${sudo}curl -fsSLo /usr/local/bin/gitea https://dl.gitea.com/gitea/1.25.5/gitea-1.25.5-linux-$(dpkg --print-architecture) && ${sudo}chmod +x /usr/local/bin/gitea"
    fi
  fi
}

check_test() {
  check_unit
  check_servers
  (PATH=$PATH:/usr/sbin:/opt/homebrew/opt/krb5/sbin:/usr/local/opt/krb5/sbin && has krb5kdc && has kadmin.local) ||
    fetchable krb5 || lacks 'MIT Kerberos' 'krb5-kdc krb5-admin-server' krb5
  has "${TOPICSYNC_TEST_BROWSER:-chromium}" || lacks 'Chromium (or name Chrome in TOPICSYNC_TEST_BROWSER)' 'chromium fonts-dejavu-core' chromium
  has bash || lacks Bash bash bash
  has jq || lacks jq jq jq
}

# install fails, having changed nothing, where it would need a password.
# shellcheck disable=SC2086 # the lists are split on purpose
install() {
  if has apt-get; then
    as_root=${sudo:+sudo -n}
    $as_root true 2>/dev/null || return
    echo "Installing $missing." >&2
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 $packages >/dev/null
  else
    has brew && brew install $packages
  fi
}

explain() {
  echo "This machine lacks: $missing."
  if has apt-get; then
    command="${sudo}apt-get update && ${sudo}apt-get install$packages${by_hand:+ && }$by_hand"
    printf 'Install it all with:\n\n  %s\n\n' "$command"
  elif has brew; then
    printf 'Install it all with:\n\n  brew install%s\n\n' "$packages"
  else
    echo "Install them with its package manager."
  fi
}

"check_$1"
if [ -n "$missing" ] && [ -z "$by_hand" ] && has go && install; then
  missing='' packages=''
  "check_$1"
fi
[ -z "$missing" ] || explain >&2
has go || echo "This machine lacks Go. Install it from https://go.dev/dl" >&2
[ -z "$missing" ] && has go
