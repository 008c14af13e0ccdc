#!/usr/bin/env bash
# Holds random mixes of report keys to Excel's rules, and their stored totals to what LibreOffice calculates.
set -euo pipefail

if ! command -v soffice >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libreoffice-calc >/dev/null
fi
python3 "$(dirname "$0")/reports.py" "$1"
