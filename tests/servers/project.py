"""A folder with a job in it, and the binary run there with a cleared environment."""

from __future__ import annotations

import base64
import json
import os
import random
import subprocess
from contextlib import suppress
from pathlib import Path

from servers import AZURE_KEY, S3_ID, S3_SECRET, Store, files_in

BINARY = os.environ["SHEETWAVE_BINARY"]
# For a source that is followed as it comes.
BURSTS = ["--set=link.stdin.fetch.as=burst", "--set=link.stdin.fetch.unit=10000"]
# Seventeen megabytes that do not compress below two parts of an upload.
NOISE = b"text\n" + base64.encodebytes(random.Random(1).randbytes(13_000_000))


def orders(count: int) -> bytes:
    regions = ["North", "N/A", "09:30", "São Tomé +5%"]
    return "".join(["id,region\n", *(f"{number},{regions[number % 4]}\n" for number in range(count))]).encode()


def table(title: str, keys: dict[str, object] | dict[str, str]) -> str:
    return "".join([f"{title}\n", *(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())])


class Project:
    def __init__(self, folder: Path) -> None:
        # The folder's name also serves as this test's own folder in every store.
        self.folder, self.name = folder, folder.name
        self.secrets = [S3_ID, S3_SECRET, AZURE_KEY]
        self.env = {
            "S3_ID": S3_ID,
            "S3_SECRET": S3_SECRET,
            "AZ_KEY": AZURE_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.env |= {"HOME": str(folder), "SHEETWAVE_STATE": str(folder / "state")}
        self.write("in.csv", orders(100))

    def write(self, name: str, content: bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content)

    def job(
        self,
        store: Store | None,
        name: str = "r{n}.xlsx",
        security: dict[str, str] | None = None,
        link: dict[str, object] | None = None,
        **output: object,
    ) -> None:
        """Writes a job whose output goes to the store, or to the local folder `out`."""
        security = security if security is not None else store.security if store else {}
        link = {"source": "in.csv", **(link or {})}
        text = table("[output]", {"path": f"{store.root}/{self.name}/{name}" if store else f"out/{name}", **output})
        text += table("[output.security]", security if store else {}) + table("[[link]]", link)
        text += table("[link.security]", security if "://" in str(link["source"]) else {})
        self.write("job.toml", text.encode())

    def start(self, command: str = "run", *words: str, **env: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        line = [BINARY, command, "job.toml", *words]
        return subprocess.Popen(line, cwd=self.folder, env=self.env | env, stdin=pipe, stdout=pipe, stderr=pipe)

    def finish(self, process: subprocess.Popen[bytes], code: int = 0) -> str:
        """Checks the exit code, and that no secret is in what it printed or saved. Returns what it printed."""
        printed = b"".join(process.communicate(timeout=120))
        assert process.returncode == code, printed.decode()
        texts = [printed]
        for path in (self.folder / "state").rglob("*"):
            # Another run may be renaming its files meanwhile.
            with suppress(FileNotFoundError, IsADirectoryError):
                texts.append(path.read_bytes())
        for text in texts:
            assert not [secret for secret in self.secrets if secret.encode() in text], text
        return printed.decode()

    def run(self, *words: str, code: int = 0, **env: str) -> str:
        return self.finish(self.start("run", *words, **env), code)

    def on_disk(
        self, name: str = "r{n}.xlsx", code: int = 0, link: dict[str, object] | None = None, **output: object
    ) -> dict[str, bytes]:
        """What a job with these keys writes to local files."""
        self.job(None, name, None, link, **{"if_exists": "replace", **output})
        self.run(code=code)
        return files_in(self.folder / "out")
