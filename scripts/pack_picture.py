#!/usr/bin/env python3
"""Draw docs/images/pack-*.png from the month-end pack as LibreOffice prints it: pack_picture.py BINARY

It needs soffice and pdftoppm.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each picture's page. The first page is the index.
PAGES = {"summary": "2", "store": "3"}
# The pixels that are shown from the top of a page, at 100 to the inch.
HEIGHT = "480"


def printed(binary: Path, scratch: Path) -> Path:
    jobs = scratch / "jobs"
    shutil.copytree(ROOT / "sample-jobs", jobs, ignore=shutil.ignore_patterns("out"))
    environment = {**os.environ, "SHEETWAVE_STATE": str(scratch / "state")}
    subprocess.run([binary, "run", jobs / "month-end-pack.toml"], env=environment, check=True)
    book = next((jobs / "out" / "month-end-pack").glob("North*.xlsx"))
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", scratch, book], check=True)
    return scratch / f"{book.stem}.pdf"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pdf = printed(Path(sys.argv[1]).resolve(), Path(scratch))
        for name, page in PAGES.items():
            crop = ["-r", "100", "-f", page, "-l", page, "-H", HEIGHT]
            picture = ROOT / "docs" / "images" / f"pack-{name}"
            subprocess.run(["pdftoppm", *crop, "-png", "-singlefile", pdf, picture], check=True)


if __name__ == "__main__":
    main()
