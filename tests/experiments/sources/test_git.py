"""A git command that fails is reported in git's words, and never taken for an answer."""

import pytest

from steelyard.core.errors import InputError
from steelyard.experiments.sources.git import GitSource, WorkingTree, first_parents
from steelyard.verbs.history import history
from support.dice_game import commit_dice_game, compare

NO_LOGIN = "sh -c 'echo Authentication required >&2; exit 1'"


@pytest.fixture
def repository(project):
    project.write("data/bonus.txt", "5")
    project.write(".gitattributes", "*.txt filter=large\n")
    project.commit()
    return project


def lose(project, name):
    found = project.git("rev-parse", name)
    path = project.folder / ".git" / "objects" / found[:2] / found[2:]
    path.chmod(0o600)
    path.unlink()


@pytest.mark.parametrize("required", ["true", "false"])
def test_a_filter_that_fails_is_not_a_missing_file(repository, required):
    repository.git("config", "filter.large.smudge", NO_LOGIN)
    repository.git("config", "filter.large.required", required)
    source = GitSource(repository.folder, "HEAD")
    with pytest.raises(InputError, match=r"(?s)data/bonus\.txt.*Authentication required"):
        source.read("data/bonus.txt")
    assert source.read("data/other.txt") is None


def test_the_pointer_to_a_large_file_is_not_its_contents(repository):
    repository.write("data/bonus.txt", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    repository.commit()
    with pytest.raises(InputError, match="git lfs install"):
        GitSource(repository.folder, "HEAD").read("data/bonus.txt")


@pytest.mark.parametrize("name", ["HEAD:data/bonus.txt", "HEAD:data"])
def test_a_missing_object_is_not_a_missing_file(repository, name):
    lose(repository, name)
    with pytest.raises(InputError, match="Git says"):
        GitSource(repository.folder, "HEAD").read("data/bonus.txt")


def test_a_missing_commit_does_not_shorten_a_history(repository):
    first = repository.git("rev-parse", "HEAD")
    for _ in range(2):
        repository.commit()
    lose(repository, "HEAD~1")
    with pytest.raises(InputError, match="Git says"):
        first_parents(repository.folder, first, "HEAD")


def test_history_stops_at_a_table_that_git_cannot_read_and_does_not_skip_its_commit(project):
    commit_dice_game(project)
    project.edit("units.csv", "Mage,30", "Mage,60")
    project.commit()
    lose(project, "HEAD~1:units.csv")
    with pytest.raises(InputError, match=r"(?s)units\.csv.*Git says"):
        history(project.folder / "spec.toml", "HEAD~1..", store=project.store_path, workers=1)


def test_a_repository_of_another_owner_is_refused_in_gits_words(project, monkeypatch, capsys):
    commit_dice_game(project)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.folder / "none"))
    with pytest.raises(InputError, match=r"safe\.directory"):
        compare(project, "HEAD")
    assert project.run(workers=1).manifest.commit is None
    assert "safe.directory" in capsys.readouterr().err


def test_files_whose_state_git_cannot_tell_do_not_count_as_committed(repository):
    repository.git("config", "filter.large.clean", NO_LOGIN)
    repository.git("config", "filter.large.required", "true")
    repository.write("data/bonus.txt", "6")
    tree = WorkingTree(repository.folder)
    assert tree.is_dirty(["data/bonus.txt"])
    assert "Authentication required" in tree.notices[0]


def test_a_repository_without_commits_and_a_detached_head_are_no_failures(project):
    project.git("init", "--initial-branch=main")
    tree = WorkingTree(project.folder)
    assert (tree.commit, tree.notices) == (None, [])
    commit = project.commit()
    assert WorkingTree(project.folder).branch == "main"
    project.git("checkout", "--detach")
    tree = WorkingTree(project.folder)
    assert (tree.commit, tree.branch) == (commit, None)
