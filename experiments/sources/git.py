"""Reads files and commits from a git repository. It never changes the checkout, the index or the stash."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from steelyard.core.errors import InputError
from steelyard.experiments.sources.source import DiskSource, Source, join, parent

_LINK, _SUBMODULE = "120000", "160000"
_FILTER_FAILED = re.compile(r"^error: .*filter", re.MULTILINE)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_UNSHALLOW = "Fetch the history with: git fetch --unshallow (in GitHub Actions, fetch-depth: 0)"


class GitError(InputError):
    """Git could not do what it was asked. The message holds git's own."""


def git(root: Path, *arguments: str) -> bytes:
    """Return a git command's output. Raises GitError if it fails."""
    output = _ask(root, *arguments)
    if output is None:
        raise GitError(f"`git {' '.join(arguments)}` failed in {root}, and gave no reason.")
    return output


def git_text(root: Path, *arguments: str) -> str:
    return git(root, *arguments).decode("utf-8", "replace").strip()


def git_hint(root: Path, *arguments: str) -> str:
    """Return a git command's output, or no text if it fails. This is only for what no result depends on."""
    try:
        return git_text(root, *arguments)
    except GitError:
        return ""


def _ask(root: Path, *arguments: str) -> bytes | None:
    """Return a git command's output, or None if it answers "no", which git does by failing in silence."""
    # A hook's GIT_DIR or GIT_INDEX_FILE would point at another repository than `root`.
    unwanted = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
    command = ["git", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(
            command, cwd=root, env=environment, capture_output=True, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        raise GitError(f"Git cannot be started in {root}: {error.strerror}. Install git.") from None
    said = done.stderr.decode("utf-8", "replace").strip()
    # When a filter fails that is not marked `required`, git says so, but exits with 0 and the raw contents.
    if (done.returncode and said) or _FILTER_FAILED.search(said):
        raise GitError(f"`git {' '.join(arguments)}` failed in {root}. Git says:\n{said}")
    return None if done.returncode else done.stdout


def project_root(folder: Path) -> Path:
    """Return the repository that holds `folder`, or else the nearest folder that is no Python package."""
    places = [folder, *folder.parents]
    repository = next((place for place in places if (place / ".git").exists()), None)
    return repository or next(place for place in places if not (place / "__init__.py").exists())


def resolve_ref(root: Path, ref: str) -> str:
    """Return the commit that `ref` names."""
    if not (root / ".git").exists():
        raise InputError(f"{root} is not a git repository, so it has no {ref}.")
    if commit := _commit_of(root, ref):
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
        self._complaint = ""
        if not (root / ".git").exists() or not shutil.which("git"):
            return
        try:
            self.commit = _commit_of(root, "HEAD")
            self.branch = _branch_of(root, "HEAD") if self.commit else None
        except GitError as error:
            self._complaint = f"The run is stored without its commit, since {error}"

    @property
    def notices(self) -> list[str]:
        return [self._complaint] if self._complaint else []

    def is_dirty(self, names: list[str]) -> bool:
        inside = [n for n in map(self.unmounted, names) if isinstance(n, str) and not n.startswith("../")]
        batches = (inside[i : i + 100] for i in range(0, len(inside), 100))
        try:
            return self.commit is not None and any(
                git(self.root, "status", "--porcelain", "--", *batch) for batch in batches
            )
        except GitError as error:
            self._complaint = f"The run is marked as having uncommitted changes, since {error}"
            return True


class GitSource(Source):
    """Reads the files of one commit. What lies outside the repository comes from the disk."""

    commit: str

    def __init__(self, root: Path, ref: str) -> None:
        self.root, self.commit = root, resolve_ref(root, ref)
        self.where = f" at {ref[:10] if ref == self.commit else ref}"
        self.branch = _branch_of(root, ref)
        self._contents: dict[str, bytes] = {}
        self._submodules: dict[str, GitSource] = {}

    def read(self, name: str) -> bytes | None:
        source, name = self._follow(name)
        if source is not self:
            return source.read(name)
        if name in self._tree and name not in self._contents:
            # With filters, line ends and large-file pointers come out as in a checkout.
            data = git(self.root, "cat-file", "--filters", f"{self.commit}:{name}")
            if data.startswith(_LFS_POINTER):
                raise GitError(
                    f"{self.show(name)} is kept in Git LFS, and git gave only its pointer. "
                    "Run `git lfs install`, and do not set GIT_LFS_SKIP_SMUDGE."
                )
            self._contents[name] = data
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
        listing = os.fsdecode(git(self.root, "ls-tree", "-r", "-z", "--full-tree", self.commit))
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
                target = git_text(self.root, "cat-file", "blob", found)
                return self._follow(join(parent(head), target, rest), hops + 1)
        return self, real


class Commit(NamedTuple):
    id: str
    date: str  # ISO 8601
    subject: str


def first_parents(root: Path, start: str, end: str) -> list[Commit]:
    """Return `start`, then the commits after it up to `end` along first parents."""
    first, last = resolve_ref(root, start), resolve_ref(root, end)
    if _ask(root, "merge-base", "--is-ancestor", first, last) is None:
        if _ask(root, "merge-base", "--is-ancestor", last, first) is not None:
            raise InputError(f'"{start}" comes after "{end}". Give the older commit first.')
        if _is_shallow(root):
            raise InputError(
                f'This is a shallow clone, and it lacks the way from "{start}" to "{end}". {_UNSHALLOW}'
            )
        raise InputError(f'"{start}" is no ancestor of "{end}". Start from: git merge-base {start} {end}')
    form = ("rev-list", "--format=%H%x00%cI%x00%s", "--encoding=UTF-8")
    lines = [
        *git_text(root, *form, "--max-count=1", first, "--").split("\n"),
        *git_text(root, *form, "--first-parent", "--reverse", f"{first}..{last}", "--").split("\n"),
    ]
    return [Commit(*line.split("\0", 2)) for line in lines if "\0" in line]


def is_bisecting(root: Path) -> bool:
    path = git_hint(root, "rev-parse", "--git-path", "BISECT_START")
    return bool(path) and (root / path).exists()


def _commit_of(root: Path, ref: str) -> str | None:
    found = _ask(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def _branch_of(root: Path, ref: str) -> str | None:
    full = git_text(root, "rev-parse", "--symbolic-full-name", ref)
    return full.split("/", 2)[2] if full.startswith(("refs/heads/", "refs/remotes/")) else None


def _is_shallow(root: Path) -> bool:
    return git_text(root, "rev-parse", "--is-shallow-repository") == "true"
