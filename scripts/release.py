"""Builds a wheel and a plain archive of the same binary, for this machine's system, into dist/.

Needs Rust, and the packages in release-requirements.txt. It publishes nothing.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
LICENCE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE")


def printed_by(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def write_third_party_licences(target: str) -> None:
    """Gathers the licences of the crates in the binary. A text that several crates share is given once."""
    tree = printed_by("cargo", "tree", "--locked", "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = printed_by("cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", target)
    listing = []
    crates_by_text: dict[str, list[str]] = {}
    for package in json.loads(metadata)["packages"]:
        crate = f"{package['name']} v{package['version']}"
        if crate not in linked or package["source"] is None:
            continue
        listing.append(f"{crate}: {package['license']}, {package['repository'] or 'on crates.io'}")
        for file in sorted(Path(package["manifest_path"]).parent.iterdir()):
            if file.is_file() and file.name.upper().startswith(LICENCE_NAMES):
                text = file.read_text(encoding="utf-8", errors="replace").strip()
                crates_by_text.setdefault(text, []).append(crate)
    sections = ["sheetwave is built from these crates.", "\n".join(listing)]
    for text, crates in crates_by_text.items():
        sections += [f"==== {', '.join(crates)}", text]
    (ROOT / "LICENSE-THIRD-PARTY").write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def build_wheel(target: str, scratch: Path) -> Path:
    command = [sys.executable, "-m", "maturin", "build", "--release", "--target", target, "--out", str(scratch)]
    environment = dict(os.environ)
    if sys.platform == "linux":
        # Zig links against the symbols of glibc 2.17, whichever glibc this machine has.
        command += ["--zig", "--compatibility", "manylinux_2_17"]
        environment["CARGO_ZIGBUILD_PYTHON_PATH"] = sys.executable
    elif sys.platform == "win32":
        # Otherwise the binary needs the Visual C++ runtime to be installed.
        environment["RUSTFLAGS"] = environment.get("RUSTFLAGS", "") + " -C target-feature=+crt-static"
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    (wheel,) = scratch.glob("*.whl")
    return Path(shutil.copy(wheel, DIST))


def build_archive(wheel: Path, target: str, scratch: Path) -> Path:
    version = wheel.name.split("-")[1]
    folder = scratch / f"sheetwave-{version}-{target}"
    folder.mkdir()
    program = "sheetwave.exe" if sys.platform == "win32" else "sheetwave"
    with zipfile.ZipFile(wheel) as package:
        (folder / program).write_bytes(package.read(f"sheetwave-{version}.data/scripts/{program}"))
    (folder / program).chmod(0o755)
    for file in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("LICENSE-*")]:
        shutil.copy(file, folder)
    shutil.copytree(ROOT / "docs", folder / "docs")
    kind = "zip" if sys.platform == "win32" else "gztar"
    return Path(shutil.make_archive(str(DIST / folder.name), kind, scratch, folder.name))


def main() -> None:
    target = printed_by("rustc", "--print", "host-tuple").strip()
    DIST.mkdir(exist_ok=True)
    write_third_party_licences(target)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = build_wheel(target, Path(scratch))
        print(wheel)
        print(build_archive(wheel, target, Path(scratch)))


if __name__ == "__main__":
    main()
