#!/bin/sh
# Dreams in each namespace, writes its report, and prints a JSON line on what changed.
# One namespace's failure does not stop the others, and makes the exit code 1. Needs jq.
#   30 3 * * *  PATH=/opt/ebbtide/.venv/bin:/usr/bin:/bin nightly.sh /var/reports ops support
set -eu
[ $# -ge 2 ] || { echo "usage: nightly.sh FOLDER NAMESPACE..." >&2; exit 2; }
folder=$1
shift
mkdir -p "$folder"

status=0
for namespace; do
    page="$folder/$(date +%F)-$(jq -rn --arg name "$namespace" '$name | @uri').html"
    dreamt=$(ebbtide dream --namespace "$namespace" --json) &&
        ebbtide report --namespace "$namespace" --output "$page" >/dev/null &&
        printf '%s' "$dreamt" | jq -c --arg namespace "$namespace" --arg page "$page" \
            '{$namespace, changed, summary, $page}' ||
        status=1
done
exit $status
