#!/usr/bin/env bash
# Prints a `git describe` result as a version that dpkg and rpm accept and sort in order.
#
# Usage: version.sh DESCRIPTION TIMESTAMP
#   v1.2.0-rc.1 is 1.2.0~rc.1, v1.2.0-3-gabc1234 is 1.2.0+3.gabc1234,
#   and abc1234, with no tag, is 0.0.0+TIMESTAMP.abc1234.
set -euo pipefail

if [[ $1 =~ ^v?[0-9]+\.[0-9]+ ]]; then
  sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/^([0-9.]+)-/\1~/' <<<"$1"
else
  echo "0.0.0+$2.$1"
fi | sed 's/[^A-Za-z0-9.+~]/./g'
