#!/usr/bin/env bash
# Records what a release stores, for the tests beside this script. Needs root, strace, tmux and jq.
# Usage, from a checkout of that release: record.sh BINARY FOLDER
set -euo pipefail

# Stored files hold absolute paths, so the jobs run in a /srv that only this script sees.
[[ ${IN_NAMESPACE:-} ]] || IN_NAMESPACE=1 exec unshare --mount "$0" "$@"
binary=$(realpath "$1")
kept=$(realpath -m "$2")
checkout=$PWD
mount -t tmpfs none /srv
mkdir -p /srv/work /srv/state/themes
cd /srv/work
export SHEETWAVE_STATE=/srv/state SHEETWAVE_CONFIG=/srv/state

# job NAME OUTPUT_KEYS [LINK_KEYS]
job() { printf '[output]\n%b\n\n[[link]]\n%b\n' "$2" "${3:-source = \"rows.csv\"}" >"$1.toml"; }
printf 'id,team\n1,A/B\n2,A:B\n3,East\n' >rows.csv

job monthly 'path = "monthly/sales-{month}.csv"\nmax_records = 2\nif_exists = "replace"\n\n[params]\nmonth = "05"'
"$binary" run monthly.toml
"$binary" run monthly.toml --set params.month=06
job teams 'path = "teams/teams.xlsx"\nif_exists = "append"' 'source = "rows.csv"\nsheet_field = "team"'
"$binary" run teams.toml
job failing 'path = "failing/out.csv"' 'source = "rows.csv"\ncolumns = [{ name = "team", type = "integer" }]'
"$binary" run failing.toml || true
"$binary" run failing.toml --set link.on_error=reject || true
: >empty.db
job saved 'path = "saved/out.csv"\nif_exists = "replace"' \
    'name = "saved"\nsource = "sqlite://empty.db"\nquery = "select 7 as id"\nwork_area = "reuse"\nmax_age = "36500d"'
"$binary" run saved.toml

# Killed between putting the first and the second of three files in place.
job killed 'path = "killed/{n}.csv"\nmax_records = 1\nif_exists = "replace"' 'source = "killed.csv"'
printf 'id\nold 1\nold 2\nold 3\n' >killed.csv
"$binary" run killed.toml
printf 'id\nnew 1\nnew 2\nnew 3\n' >killed.csv
strace -o /dev/null -e trace=linkat -e inject=linkat:signal=KILL:when=2 "$binary" run killed.toml || true

cp "$checkout/themes/light.toml" /srv/state/themes/paper.toml
printf '[keys]\nmonitor = "f8"\n' >/srv/state/designer.toml
tmux -L record new-session -d "$binary monthly.toml"
for keys in T End Enter q; do sleep 2 && tmux -L record send-keys "$keys"; done
sleep 1

cp -r "$checkout/sample-jobs" /srv/samples
mkdir -p "$kept"
for sample in /srv/samples/*.toml; do
    (cd /srv/samples && SHEETWAVE_STATE=/srv/other "$binary" plan "$sample" --json) |
        jq -c --arg name "${sample##*/}" --rawfile job "$sample" \
            '{$name, $job, sheets: [.files[] | .path as $path | .sheets[] | "\($path) \(.name) \(.records)"]}'
done >"$kept/sample-jobs.jsonl"
cp -r /srv/work /srv/state "$kept"
