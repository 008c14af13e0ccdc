#!/usr/bin/env bash
# Every step against DuckDB, in memory and spilling.
set -euo pipefail
python tests/outside/steps.py "$1"
