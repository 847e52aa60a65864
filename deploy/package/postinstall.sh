#!/bin/sh
# Creates the service's user. It starts nothing, but an upgrade restarts a running service.
set -eu

getent group topicsync >/dev/null || groupadd --system topicsync
getent passwd topicsync >/dev/null || useradd --system --gid topicsync --no-create-home \
  --home-dir /var/cache/topicsync --shell /usr/sbin/nologin topicsync
install -d -m 700 -o topicsync -g topicsync /var/cache/topicsync

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl try-restart topicsync.service || true
fi
