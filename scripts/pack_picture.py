#!/usr/bin/env python3
"""Draw docs/images/*.png from the sample packs as LibreOffice prints them: pack_picture.py BINARY

It needs soffice and pdftoppm.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each picture's sample job, and its page of North's workbook.
PAGES = {
    "regional-summary": ("regional-pack", "1"),
    "pack-summary": ("month-end-pack", "2"),
    "pack-store": ("month-end-pack", "3"),
}
# The pixels that are shown from the top of a page, at 100 to the inch.
HEIGHT = "480"


def printed(binary: Path, job: str, scratch: Path) -> Path:
    jobs = scratch / "jobs"
    shutil.copytree(ROOT / "sample-jobs", jobs, ignore=shutil.ignore_patterns("out"))
    environment = {**os.environ, "SHEETWAVE_STATE": str(scratch / "state")}
    subprocess.run([binary, "run", jobs / f"{job}.toml"], env=environment, check=True)
    book = next((jobs / "out" / job).glob("North*.xlsx"))
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", scratch, book], check=True)
    return scratch / f"{book.stem}.pdf"


def main() -> None:
    for name, (job, page) in PAGES.items():
        with tempfile.TemporaryDirectory() as scratch:
            pdf = printed(Path(sys.argv[1]).resolve(), job, Path(scratch))
            crop = ["-r", "100", "-f", page, "-l", page, "-H", HEIGHT]
            picture = ROOT / "docs" / "images" / name
            subprocess.run(["pdftoppm", *crop, "-png", "-singlefile", pdf, picture], check=True)


if __name__ == "__main__":
    main()
