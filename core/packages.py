"""Reads what pip has recorded about an installed package."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import Distribution


def has_installed(distribution: Distribution, home: Path) -> bool:
    """Return whether a distribution brought the top-level package or module that lies at `home`."""
    record = distribution.read_text("RECORD") or ""
    return f"\n{home.name}{'/' if home.is_dir() else ','}" in f"\n{record}"


def origins(home: Path) -> list[str]:
    """Return the URLs of the folders, files or repositories that a package came from. An index gives none."""
    from importlib.metadata import PathDistribution  # It is slow to import, and most games never need it.

    records = home.parent.glob("*.dist-info/direct_url.json")
    owners = (record for record in records if has_installed(PathDistribution(record.parent), home))
    return [json.loads(record.read_bytes()).get("url", "") for record in owners]
