#!/usr/bin/env bash
# bench/speed.sh [DIRECTORY]: every probe beside its peer, then the drive probe with no device.
# Needs root and what drive-speed.sh asks of DIRECTORY. About twelve minutes.
set -euo pipefail

result=0
"${0%/*}/drive-speed.sh" "${@:1:1}" || result=1
"${0%/*}/net-speed.sh" || result=1
"${0%/*}/drive-overhead.sh" || result=1
exit "$result"
