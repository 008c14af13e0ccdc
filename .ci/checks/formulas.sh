#!/usr/bin/env bash
# Every function of formulas against LibreOffice, on a table of edge cases.
set -euo pipefail
python .ci/checks/formulas.py "$1"
