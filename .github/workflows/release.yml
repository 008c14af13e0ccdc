# Builds the wheels and archives, tries each wheel on its own system, and keeps them with the workflow's run.
# It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python -m pip install --requirement scripts/release-requirements.txt
      - name: Build the wheel and the archive
        run: python scripts/release.py
      - name: Install the wheel, and run a job with it
        run: |
          python -m pip install --no-index --find-links dist sheetwave
          sheetwave run sample-jobs/month-end.toml
          sheetwave verify sample-jobs/month-end.toml
      - uses: actions/upload-artifact@v4
        with:
          name: sheetwave-${{ matrix.system }}
          path: dist/
          if-no-files-found: error
