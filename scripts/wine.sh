#!/usr/bin/env bash
# Builds sheetwave for Windows, unoptimised, and checks it under Wine. Arguments go to pytest.
# It needs Debian's wine, wine64, gcc-mingw-w64-x86-64-win32, python3-venv and tmux.
# The outputs are compared with those of LINUX_PROGRAM, or else of a build for Linux.
set -euo pipefail
cd "$(dirname "$0")/.."
triple=x86_64-pc-windows-gnu
work=$PWD/target/wine
mkdir -p "$work"

# For a Rust that rustup cannot add the target to: builds the standard library from conda-forge's copy of its source.
build_standard_library() {
    local library=$work/rust-src/lib/rustlib/src/rust/library built=$1/lib/rustlib/$triple/lib part
    micromamba create --quiet --yes --prefix "$work/rust-src" --channel conda-forge "rust-src=$(rustc -V | cut -d' ' -f2)"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked cargo build --release --target $triple \
        --manifest-path "$library/sysroot/Cargo.toml" --features backtrace,panic-unwind --target-dir "$work/std"
    mkdir -p "$built"
    cp "$work/std/$triple/release/deps/"*.{rlib,rmeta} "$built"
    for part in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target $triple --emit obj -o "$built/$part.o" "$library/rtstartup/$part.rs"
    done
}

if [[ ! -d $(rustc --print target-libdir --target $triple) ]]; then
    sysroot=$work/sysroot-$(rustc -V | cut -d' ' -f2)
    [[ -f $sysroot/lib/rustlib/$triple/lib/rsend.o ]] || build_standard_library "$sysroot"
    export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot=$sysroot"
fi
cargo build --locked --target $triple
[[ -n ${LINUX_PROGRAM:-} ]] || cargo build --locked
export LINUX_PROGRAM=${LINUX_PROGRAM:-$PWD/target/debug/sheetwave}

programs=$PWD/target/$triple/debug
x86_64-w64-mingw32-gcc -shared -o "$programs/bcryptprimitives.dll" tests/windows/random.c -ladvapi32
for helper in hold record; do
    x86_64-w64-mingw32-gcc -o "$programs/$helper.exe" "tests/windows/$helper.c"
done

[[ -d $work/venv ]] || python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet pytest openpyxl

# The overrides keep Wine from offering to download .NET and a browser.
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
mkdir -p "$WINEPREFIX"
wineserver --persistent
trap 'wineserver --kill' EXIT
wineboot </dev/null >/dev/null 2>&1
WINDOWS_PROGRAMS=$programs "$work/venv/bin/pytest" -p no:cacheprovider tests/windows "$@"
