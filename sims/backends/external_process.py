"""Runs one process of an outside engine, and tells its replies from its other output."""

import contextlib
import io
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, cast

from steelyard.core.errors import InputError

Reply = dict[str, Any]

TAIL_CHARACTERS = 1500
# A process may log this many characters, so that a game that prints for ever cannot fill the disk.
MOST_PASSED_ON = 20_000_000
LONGEST_LINE = 200_000_000
_LONGEST_LOG_LINE = 1_000_000  # A longer one is logged in pieces.
_decode = json.JSONDecoder().raw_decode
_REPLY_START = re.compile(r'\{\s*"(?:seed|metrics|error|log)"')
_MEANT_AS_REPLY = re.compile(r"""^\W*\{\s*["'](?:seed["'].*["']metrics|metrics["'].*["']seed)["']\s*:""")


def start_program(command: Sequence[str], folder: Path, **options: Any) -> "subprocess.Popen[bytes]":
    """Start a program named as in a shell: by a path from `folder`, or by a name on the PATH."""
    name = command[0]
    program = str(folder.resolve() / name) if os.path.dirname(name) else name
    try:
        return subprocess.Popen([shutil.which(program) or program, *command[1:]], cwd=folder, **options)
    except (OSError, ValueError) as error:
        if not isinstance(error, FileNotFoundError):
            cure = "Make it executable, or put its interpreter first"
        elif " " in name and len(command) == 1:
            cure = f"Write each word as an item of its own: {json.dumps(name.split())}"
        elif os.path.dirname(name):
            cure = "Check the path, and that `files` lists it or `build` makes it"
        elif (folder / name).is_file():
            cure = f'Write it as "./{name}", or put its interpreter first'
        else:
            cure = "Install it, or add its folder to the PATH"
        reason = getattr(error, "strerror", None) or error
        raise InputError(f'cannot start "{name}": {reason}. {cure}.') from None


class EngineProcess:
    """Wraps a running engine. A thread serves each pipe, so none can fill up and block either side."""

    def __init__(self, command: Sequence[str], folder: Path) -> None:
        pipe = subprocess.PIPE
        environment = {"PYTHONUNBUFFERED": "1", "PYTHONHASHSEED": "0", **os.environ}
        self._child = start_program(command, folder, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[list[Reply] | None] = queue.SimpleQueue()
        self._passed_on = 0
        self._lock = threading.Lock()
        self.tail = ""  # This is the end of all that it wrote besides replies.
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._write, self._read, self._read_stderr)
        ]
        for thread in self._threads:
            thread.start()

    def send(self, request: dict[str, Any]) -> None:
        self._requests.put(json.dumps(request).encode("ascii") + b"\n")

    def receive(self, seconds: float) -> list[Reply] | None:
        """Return the next replies, an empty list after `seconds` of silence, or None if it has ended."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            # Its own children may hold the pipe open after it has gone.
            ended = self._child.poll() is not None
            try:
                return self._replies.get(timeout=min(left, 0.5))
            except queue.Empty:
                if ended:
                    return None
        return []

    def stop(self, grace: float) -> int:
        """Close its input, kill it and its descendants after `grace` seconds, and return its exit code."""
        from steelyard.core.processes import descendants, kill_all

        family = descendants(self._child.pid) if self._child.poll() is None else []
        self._requests.put(b"")
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(grace)
        self._child.kill()
        kill_all(family)
        code = self._child.wait()
        for thread in self._threads:
            thread.join(0.5)
        return code

    def _write(self) -> None:
        with contextlib.suppress(OSError), cast(IO[bytes], self._child.stdin) as pipe:
            while request := self._requests.get():
                pipe.write(request)
                pipe.flush()

    def _read(self) -> None:
        try:
            for text in _whole_lines(self._child.stdout, LONGEST_LINE):
                if len(text) > LONGEST_LINE // 4 and not text.endswith("\n"):  # UTF-8 takes up to 4 bytes.
                    self._replies.put([{"endless": text[:60]}])
                    return
                replies, stray = sort_output(text)
                self._pass_on(stray)
                if replies:
                    self._replies.put(replies)
        finally:
            self._replies.put(None)

    def _read_stderr(self) -> None:
        for text in _whole_lines(self._child.stderr, _LONGEST_LOG_LINE):
            self._pass_on(text.rstrip("\r\n") + "\n")

    def _pass_on(self, text: str) -> None:
        if not text:
            return
        with self._lock, contextlib.suppress(OSError, ValueError):
            self.tail = (self.tail + text)[-TAIL_CHARACTERS:]
            if self._passed_on < MOST_PASSED_ON:
                self._passed_on += len(text)
                if self._passed_on >= MOST_PASSED_ON:
                    text += "The rest of this engine's output is left out of the log.\n"
                sys.stderr.write(text)
                sys.stderr.flush()


def _whole_lines(stream: IO[bytes] | None, longest: int) -> Iterator[str]:
    """Yield what arrives on a pipe at once, cut at the ends of lines or after `longest` bytes."""
    held = bytearray()
    with cast(io.BufferedReader, stream) as pipe:
        while chunk := pipe.read1(1 << 16):
            held += chunk
            end = held.rfind(b"\n", len(held) - len(chunk)) + 1 or len(held) * (len(held) > longest)
            if end:
                yield held[:end].decode("utf-8", "replace")
                del held[:end]
    if held:
        yield held.decode("utf-8", "replace")


def sort_output(text: str) -> tuple[list[Reply], str]:
    """Split lines of output into replies and the rest. A broken reply comes as {"garbled": its text}."""
    replies: list[Reply] = []
    stray = []
    for line in text.split("\n"):
        start = position = 0
        while True:
            try:
                value, end = _decode(line, start)
            except (ValueError, RecursionError):
                value = None
            if type(value) is dict and ("metrics" in value or "error" in value) and "seed" in value:
                replies.append(value)
                if start > position:
                    stray.append(line[position:start])
                position = start = end
                if end == len(line):
                    break
            elif type(value) is dict:
                if start == 0 and value.keys() <= {"metrics", "log"} and "metrics" in value:
                    replies.append({"garbled": line})
                start = end
            else:
                start += 1
            found = _REPLY_START.search(line, start)
            if not found:
                if position == 0 and value is None and _MEANT_AS_REPLY.match(line):
                    replies.append({"garbled": line})
                stray.append(line[position:])
                break
            start = found.start()
    return replies, "".join(piece.rstrip() + "\n" for piece in stray if piece.strip("\ufeff\r\t "))
