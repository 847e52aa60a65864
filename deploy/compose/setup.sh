#!/usr/bin/env bash
# Sets Gitea up: the user demo, its repository of topics, and a token for topicsync.
# It runs as root in Gitea's image, and skips each step that is already done.
#
# Usage: setup.sh GITEA_URL SECRETS_FOLDER
set -euo pipefail
umask 077

url=$1 secrets=$2
topicsync_uid=65532 # as in the Dockerfile

users() { su-exec git gitea admin user "$@"; }

add_user() {
  if ! users list | awk -v name="$1" '$2 == name { found = 1 } END { exit !found }'; then
    users create --username "$1" --email "$1@example.com" --password "$2" --must-change-password=false
  fi
}

random() { head -c 16 /dev/urandom | od -An -tx1 | tr -d ' \n'; }

api() {
  curl -fsS -o /dev/null --max-time 60 -u "demo:$(<"$secrets/password")" \
    -H 'Content-Type: application/json' -X "$1" "$url/api/v1/$2" ${3:+--data "$3"}
}

exists() { api GET "$1" 2>/dev/null; }

# The token is written last, so it marks a finished setup.
[[ -s $secrets/token ]] && exit

[[ -s $secrets/password ]] || printf '%s\n' "$(random)" >"$secrets/password"
add_user demo "$(<"$secrets/password")"
add_user topicsync "$(random)"

exists repos/demo/topics || api POST user/repos '{"name": "topics", "private": true, "auto_init": true, "default_branch": "main"}'
api PUT repos/demo/topics/collaborators/topicsync '{"permission": "write"}'

file=repos/demo/topics/contents/topics/orders.yaml
definition=$(printf '%s\n' 'kind: Topic' 'name: orders' 'partitions: 3' 'config:' '  retention.ms: 7d' | base64 -w0)
exists "$file" || api POST "$file" '{"message": "Add orders", "content": "'"$definition"'"}'

# Gitea's log lines can come before or after the token.
users generate-access-token --username topicsync --token-name "compose-$(date +%s)" --raw \
  --scopes write:repository,write:issue,read:user | grep -Ex '[0-9a-f]{40}' >"$secrets/token.new"
chown "$topicsync_uid" "$secrets/token.new"
mv "$secrets/token.new" "$secrets/token"
