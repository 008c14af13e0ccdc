#!/usr/bin/env bash
# Cargo calls this in place of rustc. It adds libFuzzer's counters to sheetwave and the targets, and to no other crate.
if [[ ${CARGO_PKG_NAME:-} != sheetwave* ]]; then
    exec "$@"
fi
exec "$@" -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-pc-table \
    -C llvm-args=-sanitizer-coverage-trace-compares
