"""Reads what pip has recorded about an installed package."""

import json
from importlib.metadata import Distribution, PathDistribution
from pathlib import Path


def has_installed(distribution: Distribution, home: Path) -> bool:
    """Return whether a distribution brought the top-level package or module that lies at `home`."""
    record = distribution.read_text("RECORD") or ""
    return f"\n{home.name}{'/' if home.is_dir() else ','}" in f"\n{record}"


def origins(home: Path) -> list[str]:
    """Return the URLs of the folders, files or repositories that a package came from. An index gives none."""
    records = home.parent.glob("*.dist-info/direct_url.json")
    owners = (record for record in records if has_installed(PathDistribution(record.parent), home))
    return [json.loads(record.read_bytes()).get("url", "") for record in owners]
