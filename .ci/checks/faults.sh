#!/usr/bin/env bash
# Stops runs with SIGKILL, SIGTERM and a full disk, 200 times each, and resumes them.
set -euo pipefail
command -v strace >/dev/null || { apt-get update -qq && apt-get install -y -qq strace; } >/dev/null
python tests/operations/faults.py "$1"
python tests/operations/inbox_faults.py "$1"
