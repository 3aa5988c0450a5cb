#!/usr/bin/env bash
# Imports a log whose lines begin with an ISO 8601 time. Safe to run again as the log grows.
#   journalctl -u nginx -o short-iso -q | import_log.sh nginx --namespace logs
# An offset such as -0800, or UTC, may stand after a space. A time with neither is local.
# Lines that begin with no time, such as those of a stack trace, are left out. Needs jq.
set -euo pipefail
source=${1:?usage: import_log.sh SOURCE [options of ebbtide import] < LOG}
shift

# Log lines are events, so none corrects another; at a low importance, the unused ones fade.
jq --raw-input --compact-output --arg source "$source" '
    capture("^(?<observed_at>\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d"
        + "([\\d:.,]* +((UTC|GMT)?[+-][01]\\d:?[0-5]\\d|UTC|GMT|Z)|\\S*))\\s+(?<text>\\S.*)")
    | . + {source: $source, importance: 0.3}' |
    ebbtide import - --format jsonl --no-judge --json "$@"
