"""Reads files and commits from a git repository. It never changes the checkout, the index or the stash."""

import os
import subprocess
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from steelyard.core.errors import InputError
from steelyard.experiments.sources.source import DiskSource, Source, join, parent

_LINK, _SUBMODULE = "120000", "160000"
_UNSHALLOW = "Fetch the history with: git fetch --unshallow (in GitHub Actions, fetch-depth: 0)"


def git(root: Path, *arguments: str) -> bytes | None:
    """Return a git command's output, or None if it fails or there is no git."""
    # A hook's GIT_DIR or GIT_INDEX_FILE would point at another repository than `root`.
    unwanted = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {k: v for k, v in os.environ.items() if k not in unwanted} | {"GIT_OPTIONAL_LOCKS": "0"}
    command = ["git", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, capture_output=True, stdin=subprocess.DEVNULL
        )
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def git_text(root: Path, *arguments: str) -> str | None:
    output = git(root, *arguments)
    return None if output is None else output.decode("utf-8", "replace").strip()


def project_root(folder: Path) -> Path:
    """Return the repository that holds `folder`, or else the nearest folder that is no Python package."""
    places = [folder, *folder.parents]
    repository = next((place for place in places if (place / ".git").exists()), None)
    return repository or next(place for place in places if not (place / "__init__.py").exists())


def resolve_ref(root: Path, ref: str) -> str:
    """Return the commit that `ref` names."""
    if git(root, "rev-parse", "--git-dir") is None:
        raise InputError(f"{root} is not a git repository (or git is not installed), so it has no {ref}.")
    commit = git_text(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if commit:
        return commit
    if _is_shallow(root):
        raise InputError(f'This is a shallow clone, and it lacks "{ref}". {_UNSHALLOW}')
    raise InputError(
        f'The repository {root} has no branch, tag or commit "{ref}". See: git log --oneline --all'
    )


class WorkingTree(DiskSource):
    """Reads the files as they are on disk, uncommitted and untracked ones included."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        head = (
            git_text(root, "rev-parse", "HEAD", "--abbrev-ref", "HEAD") if (root / ".git").exists() else None
        )
        if head:
            self.commit, branch = head.split("\n")
            self.branch = None if branch == "HEAD" else branch

    def is_dirty(self, names: list[str]) -> bool:
        inside = [n for n in map(self.unmounted, names) if isinstance(n, str) and not n.startswith("../")]
        batches = (inside[i : i + 100] for i in range(0, len(inside), 100))
        return self.commit is not None and any(
            git(self.root, "status", "--porcelain", "--", *b) for b in batches
        )


class GitSource(Source):
    """Reads the files of one commit. What lies outside the repository comes from the disk."""

    commit: str

    def __init__(self, root: Path, ref: str) -> None:
        self.root, self.commit = root, resolve_ref(root, ref)
        self.where = f" at {ref[:10] if ref == self.commit else ref}"
        full = git_text(root, "rev-parse", "--symbolic-full-name", ref) or ""
        self.branch = full.split("/", 2)[2] if full.startswith(("refs/heads/", "refs/remotes/")) else None
        self._contents: dict[str, bytes | None] = {}
        self._submodules: dict[str, GitSource] = {}

    def read(self, name: str) -> bytes | None:
        source, name = self._follow(name)
        if source is not self:
            return source.read(name)
        if name in self._tree and name not in self._contents:
            # With filters, line ends and large-file pointers come out as in a checkout.
            self._contents[name] = git(self.root, "cat-file", "--filters", f"{self.commit}:{name}")
        return self._contents.get(name)

    def is_file(self, name: str) -> bool:
        source, name = self._follow(name)
        return name in self._tree if source is self else source.is_file(name)

    def entries(self, name: str) -> list[str] | None:
        source, name = self._follow(name)
        if source is not self:
            return source.entries(name)
        return sorted(self._folders[name]) if name in self._folders else None

    @cached_property
    def _tree(self) -> dict[str, tuple[str, str]]:
        """The mode and the object of each file in the commit, by name."""
        listing = os.fsdecode(git(self.root, "ls-tree", "-r", "-z", "--full-tree", self.commit) or b"")
        rows = (line.split("\t", 1) for line in listing.split("\0") if line)
        return {name: (facts.split()[0], facts.split()[2]) for facts, name in rows}

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders = defaultdict(set)
        for name, (mode, _) in self._tree.items():
            slash = "/" * (mode == _SUBMODULE)
            while name:
                name, _, last = name.rpartition("/")
                folders[name].add(last + slash)
                slash = "/"
        return dict(folders)

    def _follow(self, name: str, hops: int = 0) -> tuple[Source, str]:
        """Follow links and submodules, and return the source that really holds a file, and its name there."""
        real = self.unmounted(name)
        if isinstance(real, Path) or real.startswith(("../", "/")) or real == "..":
            return DiskSource(self.root), str(real)
        steps = real.split("/")
        for i in range(1, len(steps) + 1):
            head, rest = "/".join(steps[:i]), "/".join(steps[i:])
            mode, found = self._tree.get(head, ("", ""))
            if mode == _SUBMODULE:
                if head not in self._submodules:
                    if not (self.root / head / ".git").exists():
                        raise InputError(
                            f"The submodule {head} is not here. Run: git submodule update --init"
                        )
                    self._submodules[head] = GitSource(self.root / head, found)
                return self._submodules[head], rest
            if mode == _LINK and hops < 16:
                target = git_text(self.root, "cat-file", "blob", found) or ""
                return self._follow(join(parent(head), target, rest), hops + 1)
        return self, real


class Commit(NamedTuple):
    id: str
    date: str  # ISO 8601
    subject: str


def first_parents(root: Path, start: str, end: str) -> list[Commit]:
    """Return `start`, then the commits after it up to `end` along first parents."""
    first, last = resolve_ref(root, start), resolve_ref(root, end)
    if git(root, "merge-base", "--is-ancestor", first, last) is None:
        if git(root, "merge-base", "--is-ancestor", last, first) is not None:
            raise InputError(f'"{start}" comes after "{end}". Give the older commit first.')
        if _is_shallow(root):
            raise InputError(
                f'This is a shallow clone, and it lacks the way from "{start}" to "{end}". {_UNSHALLOW}'
            )
        raise InputError(f'"{start}" is no ancestor of "{end}". Start from: git merge-base {start} {end}')
    form = ("rev-list", "--format=%H%x00%cI%x00%s", "--encoding=UTF-8")
    lines = [
        *(git_text(root, *form, "--max-count=1", first, "--") or "").split("\n"),
        *(git_text(root, *form, "--first-parent", "--reverse", f"{first}..{last}", "--") or "").split("\n"),
    ]
    return [Commit(*line.split("\0", 2)) for line in lines if "\0" in line]


def is_bisecting(root: Path) -> bool:
    path = git_text(root, "rev-parse", "--git-path", "BISECT_START")
    return path is not None and (root / path).exists()


def _is_shallow(root: Path) -> bool:
    return git_text(root, "rev-parse", "--is-shallow-repository") == "true"
