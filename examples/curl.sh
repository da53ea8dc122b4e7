#!/bin/sh
# Classify, register and queue one dwell file:  sh curl.sh dwell.npz [URL]
set -eu
dwell=$1
url=${2:-http://127.0.0.1:8000}

ask() { curl -sS --fail-with-body -H "Authorization: Bearer ${COASTLOCK_API_KEY:-}" "$@"; }

# The map, as JSON. Any container will do: .npz, MATLAB, NetCDF or JSON.
ask --data-binary @"$dwell" "$url/v1/classify" -o map.json

# The map and the fix, as arrays.
ask --data-binary @"$dwell" -H 'Accept: application/x-npz' "$url/v1/register" -o fix.npz

# A queued scan; repeat -F for more dwells. Then wait up to a minute for it.
id=$(ask -F "files=@$dwell" "$url/v1/scans" | cut -d '"' -f 4)
ask "$url/v1/scans/$id?wait=60" -o scan.json

echo "wrote map.json, fix.npz and scan.json"
