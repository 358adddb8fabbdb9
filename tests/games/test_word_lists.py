import hashlib
import subprocess
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from steelyard.sims import Rng
from steelyard.sims.games.words._letters import draw_distinct, encode
from steelyard.sims.games.words._lists import ENGLISH, read_list, require_words, select
from steelyard.sims.games.words._rack_index import count_words, index_racks
from steelyard.sims.games.words._trie import DEAD, ROOT, WORD, build_trie, follow
from steelyard.sims.games.words.crossword import CHINESE
from support.toolchains import need_files
from support.word_games import counts, saved, small_lists

SCRIPT = Path(__file__).parents[2] / "scripts" / "build_word_lists.py"
SOURCES = {"scowl": "/usr/share/dict/scowl", "python3-jieba": "/usr/lib/python3/dist-packages/jieba/dict.txt"}


def test_the_english_list():
    digest = hashlib.sha256(ENGLISH.read_bytes()).hexdigest()
    assert digest == "2de3859817b81d61c78dcb26f2e505d94cb7f65a1970bb731c2977ea7b35605e"
    sizes = [len(select(ENGLISH, level, 1, 60)) for level in (10, 20, 35, 50, 70)]
    assert sizes == [3971, 10_900, 39_091, 61_452, 111_536]
    assert "Kevin Atkinson" in ENGLISH.with_name("english-licence.txt").read_text("utf-8")


def test_the_chinese_list():
    digest = hashlib.sha256(CHINESE.read_bytes()).hexdigest()
    assert digest == "76864f37a49f96270a13b65e83622b628ba594a3eeec39d77c56aec9c4ff3e32"
    sizes = [len(select(CHINESE, level, 2, 3, any_script=True)) for level in (10, 20, 35, 50)]
    assert sizes == [1000, 3000, 8000, 20_000]
    assert len(select(CHINESE, 50, 2, 2, any_script=True)) == 17_853
    assert "Sun Junyi" in CHINESE.with_name("chinese-licence.txt").read_text("utf-8")


def test_the_script_rebuilds_both_lists(tmp_path):
    need_files(SOURCES)
    subprocess.run([sys.executable, SCRIPT, "--out", tmp_path], check=True)
    for path in (ENGLISH, CHINESE):
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "data",
    [
        b"ant\t10\nbee\ncat\t20\n",
        b"\xef\xbb\xbfCat\t20\r\n\r\nBEE\r\nant\t35\r\n  Ant \t 10 \r\nant\t50",
        b"cat\t20\rbee\t\rant\t10\r",
        "Word\tLevel\r\nant\t10\r\nbee\t\r\ncat\t20\r\n\t\r\n".encode("utf-16"),
        b'word,level\n"ant",10\nbee,\ncat,20,a pet\n,\n',
        b"ant;10.0\nbee\ncat 20\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "mine.txt").write_bytes(data)
    assert list(read_list(tmp_path / "mine.txt").items()) == [("ant", 10), ("bee", 0), ("cat", 20)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ant\t10\n\nbee\tcommon\n", r'mine.txt, line 3: the level "common" is not a whole number'),
        (b"ant\ncaf\xe9\n", r"mine.txt, line 2 is not UTF-8. Save"),
        (b"", r"mine.txt has no word of 2 to 5 letters a-z at level 10. Use other"),
        (b"ant\t35\nbee\t20\nbeetles\t15", r"Raise level to 20"),
    ],
)
def test_a_bad_list_is_refused_with_its_cure(tmp_path, data, message):
    (tmp_path / "mine.txt").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        require_words(tmp_path / "mine.txt", "level", 10, 2, 5)


def test_only_crosswords_take_other_scripts():
    with saved(["cafe\u0301", "CAFÉ", "can't", "ice cream", "中文", "cat"]) as path:
        assert select(path, 0, 2, 20) == ("cat",)
        assert select(path, 0, 2, 20, any_script=True) == ("café", "can't", "cat", "中文")


@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_lists("amnz", 1), st.lists(st.text("amnz", max_size=5)))
def test_the_trie_holds_exactly_the_words_and_their_prefixes(words, others):
    trie = build_trie(encode(words))
    for text in words + others:
        node = ROOT
        for letter in text:
            node = follow(trie, node, ord(letter) - ord("a"))
        assert (node != DEAD) == any(word.startswith(text) for word in words)
        assert trie[node, WORD] == (words.index(text) if text in words else -1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_lists("abz", 2, 6), st.text("abcz", max_size=30))
def test_a_racks_words_are_counted_by_length(words, rack):
    with saved(words) as path:
        found = count_words(np.array(counts(rack)), index_racks(path, 0, 2, 6))
    lengths = [len(word) for word in words if Counter(word) <= Counter(rack)]
    assert list(found) == [lengths.count(length) for length in range(7)]


@pytest.mark.parametrize(("count", "among"), [(2, 6), (3, 4), (9, 3)])
def test_every_ordered_draw_is_as_likely(count, among):
    rng = Rng(1)
    seen = Counter(tuple(draw_distinct(count, among, rng)) for _ in range(3000))
    assert set(seen) == set(permutations(range(among), min(count, among)))
    assert chisquare(list(seen.values())).pvalue > 1e-4
