#!/usr/bin/env bash
# An example kafka.roll command: sets keys in one broker's properties file over
# SSH, and restarts its systemd unit. It needs jq here, and sudo for sh there.
#
# Usage: systemd-over-ssh.sh USER [PROPERTIES_FILE [UNIT]] < request.json
set -euo pipefail

user=${1:?usage: systemd-over-ssh.sh USER [PROPERTIES_FILE [UNIT]]}
file=${2:-/etc/kafka/server.properties}
unit=${3:-kafka}

request=$(cat)
host=$(jq -er .broker.host <<<"$request")

# jq quotes every value for the remote shell, and doubles backslashes for Java.
arguments=$(jq -er --arg file "$file" --arg unit "$unit" '
  [$file, $unit, (.broker.id | tostring)]
  + (.settings | to_entries | map(.key + "=" + (.value | gsub("\\\\"; "\\\\"))))
  | @sh' <<<"$request")

{
  printf 'set -- %s\n' "$arguments"
  cat <<'REMOTE'
set -eu
file=$1 unit=$2 id=$3
shift 3

# Behind a load balancer, the advertised host can be another broker's.
if ! grep -Eq "^[[:space:]]*(node|broker)\.id[[:space:]]*=[[:space:]]*${id}[[:space:]]*\$" "$file"; then
  echo "$file is not the file of broker $id" >&2
  exit 1
fi

# The copies keep the file's owner and mode, since it can hold passwords.
cp -p "$file" "$file.previous"
cp -p "$file" "$file.next"
awk '
  BEGIN { for (i = 2; i < ARGC; i++) { line[i] = ARGV[i]; split(ARGV[i], pair, "="); drop[pair[1]] } count = ARGC; ARGC = 2 }
  !continued { key = $1; sub(/[=:].*/, "", key) }
  { continued = key !~ /^[#!]/ && /\\\r?$/ }
  !(key in drop) { print }
  END { for (i = 2; i < count; i++) print line[i] }
' "$file" "$@" >"$file.next"
mv "$file.next" "$file"
systemctl restart "$unit"
REMOTE
} | ssh -o BatchMode=yes -o ConnectTimeout=10 -l "$user" -- "$host" sudo -n sh
