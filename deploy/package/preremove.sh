#!/bin/sh
# Stops the units on removal, which dpkg calls "remove" and rpm "0", and not on upgrade.
set -eu

case $1 in
remove | 0)
  if [ -d /run/systemd/system ]; then
    systemctl disable --now topicsync.service topicsync-sync.timer || true
    systemctl stop topicsync-sync.service || true
  fi
  ;;
esac
