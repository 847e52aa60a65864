#!/bin/sh
# Deletes the disposable cache. The user stays, since files of secrets may belong to it.
set -eu

case $1 in
purge | 0) rm -rf /var/cache/topicsync ;;
esac

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
