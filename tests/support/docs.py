"""Follows a page of the manual as a reader would.

- A block fenced as ```toml title="game.toml" is saved under that name; with `append` in place of `title`
  it is added to the file's end.
- In a ```console block, each line that starts with `$ ` is run. It must exit with 0, or with N if it ends
  in `# exits N`. The lines below it must appear in its output, in order. There `...` stands for any text,
  and spacing does not count.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.project import COMMAND

DOCS = Path(__file__).parents[2] / "docs"
_BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def follow(page, folder):
    """Follow `page` (a path, or a name under docs/) from `folder`. Gives each command with its output."""
    done = []
    for language, options, body in _BLOCK.findall((DOCS / page).read_text("utf-8")):
        if named := re.search(r'(title|append)="([^"]+)"', options):
            path = folder / named[2]
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w" if named[1] == "title" else "a", encoding="utf-8") as file:
                file.write(body)
        elif language == "console":
            for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, *shown = step.splitlines()
                if command.startswith("cd "):
                    folder = folder / command[3:]
                else:
                    done.append((command, _run(command, shown, folder)))
    assert done, f"{page} has no commands"
    return done


def _run(command, shown, folder):
    program, *arguments = shlex.split(command, comments=True)
    start = {"steelyard": COMMAND, "python": [sys.executable]}.get(program, [program])
    result = subprocess.run(
        [*start, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    code = re.search(r"# exits (\d)$", command)
    assert result.returncode == (int(code[1]) if code else 0), f"$ {command}\n{result.stdout}"
    output, position = "".join(result.stdout.split()), 0
    for line in shown:
        for piece in "".join(line.split()).split("..."):
            found = output.find(piece, position)
            assert found >= 0, f"$ {command}\ndoes not print\n{line}\nbut\n{result.stdout}"
            position = found + len(piece)
    return result.stdout
