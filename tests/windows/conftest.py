"""A scratch folder that Windows programs see as drive D:, and as the share \\\\server\\share."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from drive import Drive


@pytest.fixture
def drive(tmp_path: Path) -> Iterator[Drive]:
    root = tmp_path / "d"
    root.mkdir()
    devices = Path(os.environ["WINEPREFIX"]) / "dosdevices"
    links = [devices / "d:", devices / "unc/server/share"]
    for link in links:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(root)
    yield Drive(root, {"SHEETWAVE_STATE": f"Z:{tmp_path}/state", "SHEETWAVE_CONFIG": f"Z:{tmp_path}/config"})
    for link in links:
        link.unlink()
