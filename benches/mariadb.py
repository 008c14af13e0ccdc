"""A throwaway MariaDB server."""

import getpass
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def client(socket: Path) -> list[str]:
    return ["mariadb", "--no-defaults", "--local-infile", f"--socket={socket}", "--database=bench", "--execute"]


@contextmanager
def server() -> Iterator[Path | None]:
    """The socket of a server with a database `bench` that anyone may use, if Debian's MariaDB is installed."""
    if not shutil.which("mariadb-install-db"):
        print("MariaDB is not installed, so it is not timed", file=sys.stderr)
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder) / "socket"
        common = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        subprocess.run(["mariadb-install-db", *common], check=True, capture_output=True)
        (Path(folder) / "data" / "bench").mkdir()
        options = [f"--socket={socket}", "--skip-networking", "--skip-grant-tables", "--character-set-server=utf8mb4"]
        with subprocess.Popen(["/usr/sbin/mariadbd", *common, *options], stderr=subprocess.DEVNULL) as process:
            try:
                while not socket.exists() and process.poll() is None:
                    time.sleep(0.1)
                yield socket
            finally:
                process.kill()
