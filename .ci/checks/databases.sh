#!/usr/bin/env bash
# Runs jobs against SQLite, PostgreSQL and MariaDB, in a network namespace that has only loopback.
# Usage: databases.sh BINARY [PYTEST ARGUMENTS...]. SHEETWAVE_SERVERS moves the folder that clients are installed in.
set -euo pipefail

binary=$(realpath "$1")
shift
python=$(realpath -m "${SHEETWAVE_SERVERS:-target/servers}")/databases

missing=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
for need in mariadb-install-db:mariadb-server ip:iproute2 openssl:openssl; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
done
if ((${#missing[@]})); then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi
if ! cmp -s tests/databases/requirements.txt "$python/requirements.txt"; then
    python3 -m venv "$python"
    "$python/bin/pip" install -q --no-compile -r tests/databases/requirements.txt
    cp tests/databases/requirements.txt "$python"
fi

# The namespace of processes ends every server with the check.
# shellcheck disable=SC2016
unshare --net --pid --fork --kill-child --mount-proc \
    env -i PATH="$python/bin:$PATH:/usr/sbin" LANG=C.UTF-8 PYTHONPYCACHEPREFIX="$python/bytecode" SHEETWAVE_BINARY="$binary" \
    bash -c 'ip link set lo up && pytest -q --timeout 240 -p no:cacheprovider tests/databases "$@"; exit' check "$@"
