#!/usr/bin/env bash
# run.sh TARGET SECONDS [libFuzzer's options]: builds a target, and fuzzes it from its corpus.
set -euo pipefail
cd "$(dirname "$0")"
target=$1 seconds=$2
shift 2

# The product's own versions of the dependencies.
[[ Cargo.lock -nt ../Cargo.lock ]] || cp ../Cargo.lock .
RUSTC_WRAPPER=$PWD/instrument.sh cargo build --bin "$target"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "corpus/$target" artifacts
TMPDIR=$scratch SHEETWAVE_STATE=$scratch/state RAYON_NUM_THREADS=1 "target/debug/$target" "corpus/$target" \
    -max_total_time="$seconds" -timeout=20 -artifact_prefix="artifacts/$target-" -print_final_stats=1 "$@"
