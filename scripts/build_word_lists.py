"""Rebuilds the bundled word lists and their licence notices from two Debian packages.

apt-get install scowl python3-jieba    # versions 2020.12.07 and 0.42.1
python scripts/build_word_lists.py
"""

import argparse
import re
from pathlib import Path

SCOWL_LEVELS = (10, 20, 35, 40, 50, 55, 60, 70)
CHINESE_LEVELS = ((1000, 10), (3000, 20), (8000, 35), (20_000, 50))  # last rank, level
NAME_TAGS = ("nr", "ns", "nt", "nz")  # people, places, organisations and other proper nouns

ENGLISH_CREDIT = """\
english.txt is a selection from SCOWL 2020.12.07, made by scripts/build_word_lists.py: lower-case words of
two or more letters a-z that hold one of aeiouy, each with the smallest SCOWL size that lists it. It is a
spelling list, not a tournament list, and it includes offensive words. SCOWL's notices follow.

"""
CHINESE_CREDIT = """\
chinese.txt is a selection from the dictionary of jieba 0.42.1, made by scripts/build_word_lists.py: the
20,000 commonest words of two or three characters, names left out. jieba's notices follow.

"""


def english(scowl: Path) -> dict[str, int]:
    """Each plain word at the smallest size that lists it."""
    levels: dict[str, int] = {}
    for level in SCOWL_LEVELS:
        for spelling in ("english", "american"):
            # Latin-1 reads any byte, and words with accents are dropped whatever their encoding.
            for word in (scowl / f"{spelling}-words.{level}").read_text("latin-1").split("\n"):
                if re.fullmatch("[a-z]{2,}", word) and re.search("[aeiouy]", word):
                    levels.setdefault(word, level)
    return levels


def chinese(dictionary: Path) -> dict[str, int]:
    """The commonest short words, levelled by their rank."""
    counts: dict[str, int] = {}
    for line in dictionary.read_text("utf-8").splitlines():
        word, count, tag = line.split()
        if re.fullmatch("[\u4e00-\u9fff]{2,3}", word) and not tag.startswith(NAME_TAGS):
            counts[word] = int(count)
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    return {word: level for last, level in reversed(CHINESE_LEVELS) for word in ranked[:last]}


def as_list(levels: dict[str, int]) -> str:
    return "".join(f"{word}\t{level}\n" for word, level in sorted(levels.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--usr", type=Path, default=Path("/usr"), help="where the packages are installed")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "sims" / "games" / "words")
    options = parser.parse_args()
    notices = options.usr / "share/doc"
    try:
        files = {
            "english.txt": as_list(english(options.usr / "share/dict/scowl")),
            "english-licence.txt": ENGLISH_CREDIT + (notices / "scowl/copyright").read_text("utf-8"),
            "chinese.txt": as_list(chinese(options.usr / "lib/python3/dist-packages/jieba/dict.txt")),
            "chinese-licence.txt": CHINESE_CREDIT + (notices / "python3-jieba/copyright").read_text("utf-8"),
        }
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. Install the Debian packages scowl and python3-jieba")
    options.out.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (options.out / name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
