"""A source with some of its files swapped."""

from collections.abc import Mapping

from steelyard.experiments.source import FrozenSource, Source


class Overlay(Source):
    """A file whose contents are None is taken away."""

    def __init__(self, under: Source, files: Mapping[str, bytes | None]) -> None:
        self.root, self.commit, self.branch, self.where = under.root, under.commit, under.branch, under.where
        self._under, self._files = under, files
        self._added = FrozenSource({n: data for n, data in files.items() if data is not None}, under.root)

    def read(self, name: str) -> bytes | None:
        return self._files[name] if name in self._files else self._under.read(name)

    def is_file(self, name: str) -> bool:
        return self._files[name] is not None if name in self._files else self._under.is_file(name)

    def entries(self, name: str) -> list[str] | None:
        under, added = self._under.entries(name), self._added.entries(name)
        if under is None and added is None:
            return None
        prefix = f"{name}/" if name else ""
        return sorted(
            {*(entry for entry in under or () if prefix + entry not in self._files), *(added or ())}
        )

    def is_dirty(self, names: list[str]) -> bool:
        return any(name in self._files for name in names) or self._under.is_dirty(names)
