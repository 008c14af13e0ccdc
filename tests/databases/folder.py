"""A folder to run the binary in, with a cleared environment."""

from __future__ import annotations

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from databases import PASSWORD

BINARY = os.environ["SHEETWAVE_BINARY"]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = {"HOME": str(path), "SHEETWAVE_STATE": str(path / "state"), "DB_PASSWORD": PASSWORD}
        self.user: str | None = None

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(text)

    def job(self, url: str, output: str, *links: str) -> None:
        """Writes job.toml. Keys have semicolons between them."""
        password = "" if url.startswith("sqlite") else "password_env = 'DB_PASSWORD'"
        text = f"[output]; path = '{url}'; {password}; {output}" + "".join(f"; [[link]]; {link}" for link in links)
        self.write("job.toml", text.replace("; ", "\n"))

    def plan(self) -> Any:
        return json.loads(self.run("plan", "job.toml", "--json"))

    def start(self, *words: str, **env: str) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [BINARY, *words],
            cwd=self.path,
            env=self.env | env,
            user=self.user,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            text=True,
        )

    def finish(self, process: subprocess.Popen[str], code: int = 0) -> str:
        """Checks the exit code, and that the password is not shown or stored. Returns the output, or the error."""
        out, error = process.communicate(timeout=120)
        assert process.returncode == code, error
        stored = []
        for path in (self.path / "state").rglob("*"):
            # Another run may be renaming its files meanwhile.
            with suppress(FileNotFoundError, IsADirectoryError):
                stored.append(path.read_bytes())
        assert not any(PASSWORD.encode() in text for text in [out.encode(), error.encode(), *stored])
        return error if code else out

    def run(self, *words: str, code: int = 0, **env: str) -> str:
        return self.finish(self.start(*words, **env), code)

    def query(self, url: str, sql: str, *words: str, code: int = 0, **env: str) -> str:
        """The rows as CSV, or the error."""
        said = self.run(
            "convert", url, "-", "--to=csv", "--set=output.header=false", "--query", sql, *words, code=code, **env
        )
        return said.strip()
