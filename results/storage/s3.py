"""Keeps a store in an S3 bucket. Each process uses its own credentials, and none is ever passed on."""

import contextlib
import errno
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
from pyarrow import fs

from steelyard.core.errors import InputError
from steelyard.results.storage.folder import Folder, StoredFile

T = TypeVar("T")
OUTAGE_SECONDS = 120.0
_TRANSIENT_ERROR = re.compile(
    "NETWORK_CONNECTION|SERVICE_UNAVAILABLE|INTERNAL_FAILURE|TIMEOUT|SLOW_DOWN|THROTTLING|HTTP status (5|429)"
)
_READ_ATTEMPTS = 10
_NO_METADATA = "AWS_EC2_METADATA_DISABLED"
CURE = "Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL."


def _endpoint() -> str:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")


def _region() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "")


@cache
def _client(bucket: str, endpoint: str, region: str, identity: int) -> fs.S3FileSystem:
    """Return a cached client. `identity` is a hash of the credentials, so new ones get a new client."""
    return fs.S3FileSystem(
        endpoint_override=endpoint.rstrip("/") or None,
        region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
        connect_timeout=5,
        request_timeout=30,
        allow_delayed_open=True,  # Writing a small file then takes one request, not three.
    )


@dataclass(frozen=True)
class S3Folder(Folder):
    """A folder in a bucket. A request waits up to `patience` seconds for a server that is away.

    `endpoint`, `region` and `no_metadata` are the settings of the process that opened the store. They serve
    a node that has none of its own.
    """

    endpoint: str = ""
    region: str = ""
    no_metadata: bool = False
    patience: float = 0.0

    def arrow(self) -> tuple[Any, str]:
        if self.no_metadata:
            os.environ.setdefault(_NO_METADATA, "true")
        path = self.location.removeprefix("s3://")
        identity = hash(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))
        bucket = path.partition("/")[0]
        return _client(bucket, _endpoint() or self.endpoint, _region() or self.region, identity), path

    def impatient(self) -> "S3Folder":
        return replace(self, patience=0.0)

    def read(self, name: str) -> bytes:
        return self._ask(_read_whole, name)

    def open(self, name: str) -> Any:
        return pa.BufferReader(self.read(name))

    def write(self, name: str, data: bytes) -> None:
        def put(client: Any, path: str) -> None:
            with client.open_output_stream(path, compression=None) as file:
                file.write(data)

        self._ask(put, name)

    def link(self, name: str, source: Folder, source_name: str) -> None:
        """Have the server copy a file, so that its bytes never pass through this machine."""
        assert isinstance(source, S3Folder)
        original = f"{source.arrow()[1]}/{source_name}"
        try:
            self._ask(lambda client, path: client.copy_file(original, path), name)
        except OSError:
            source.modified(source_name)  # This raises FileNotFoundError if that is the cause.
            raise

    def exists(self, name: str) -> bool:
        return self._ask(lambda client, path: client.get_file_info(path).type != fs.FileType.NotFound, name)

    def modified(self, name: str) -> float:
        info = self._ask(lambda client, path: client.get_file_info(path), name)
        if not info.is_file:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.path(name))
        return info.mtime_ns / 1e9

    def names(self) -> list[str]:
        return sorted(info.base_name for info in self._list(recursive=False))

    def files(self) -> list[StoredFile]:
        prefix = f"{self.arrow()[1]}/"
        found = (info for info in self._list(recursive=True) if info.is_file)
        return [StoredFile(info.path.removeprefix(prefix), info.size, info.path) for info in found]

    def remove(self, name: str) -> None:
        def delete(client: Any, path: str) -> None:
            with contextlib.suppress(FileNotFoundError):
                if client.get_file_info(path).is_file:
                    client.delete_file(path)
                else:
                    client.delete_dir(path)

        self._ask(delete, name)

    def free_bytes(self) -> None:
        return None

    def _list(self, *, recursive: bool) -> list[Any]:
        def select(client: Any, path: str) -> list[Any]:
            return client.get_file_info(fs.FileSelector(path, allow_not_found=True, recursive=recursive))

        return self._ask(select)

    def _ask(self, request: Callable[[Any, str], T], name: str = "") -> T:
        """Call `request` with a client and the path of `name`, and repeat it during an outage.

        PyArrow's own retries cover only a hiccup. More of them would keep Ctrl-C waiting until they end.
        """
        deadline = time.monotonic() + self.patience
        while True:
            try:
                client, path = self.arrow()
                return request(client, f"{path}/{name}" if name else path)
            except FileNotFoundError:
                raise
            except OSError as error:
                if time.monotonic() >= deadline or not _TRANSIENT_ERROR.search(str(error)):
                    raise OSError(errno.EIO, _reason(error), self.path(name).rstrip("/")) from None
            time.sleep(1)


def _read_whole(client: fs.S3FileSystem, path: str) -> bytes:
    """Return one version of a file, even if it is being replaced.

    PyArrow asks for a file's size as it opens it, and then for that many bytes. If the file is replaced in
    between, it comes cut short or padded. So a read counts only if the file has the same ETag afterwards.
    """
    for _ in range(_READ_ATTEMPTS):
        with client.open_input_file(path) as before:
            version, data = _version(before), before.read()
        with client.open_input_file(path) as after:
            if _version(after) == version:
                return data
    raise OSError("The file is rewritten faster than it can be read")


def _version(file: pa.NativeFile) -> tuple[int, bytes | None]:
    return file.size(), file.metadata().get("ETag")


def _reason(error: OSError) -> str:
    """Return the text of an error with the keys blanked out, since a server may quote them."""
    text = re.sub(r"^.*?AWS Error ", "", str(error)).rstrip(". ")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        if len(secret := os.environ.get(name, "")) >= 8:
            text = text.replace(secret, f"<{name}>")
    return text


def open_bucket(uri: str) -> S3Folder:
    """Return the folder at an s3:// address. Raise InputError unless its bucket can be listed."""
    path = "/".join(filter(None, uri.partition("://")[2].split("/")))
    if re.search(r":.*@|\?", path) or "@" in _endpoint():
        raise InputError(f"--store: write only s3://bucket/folder, with no keys or options in a URL. {CURE}")
    bucket, *below = path.split("/")
    if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII) or {".", ".."} & {bucket, *below}:
        raise InputError(f"--store {uri}: write it as s3://bucket/folder.")
    folder = S3Folder(
        f"s3://{path}", _endpoint(), _region(), os.environ.get(_NO_METADATA, "").lower() == "true"
    )
    try:
        empty = not folder.names()
    except OSError as error:
        raise InputError(f"--store {uri} cannot be reached: {error.strerror}. {CURE}") from None
    with contextlib.suppress(OSError):  # The rights to a folder need not include a look at its bucket.
        if empty and folder.arrow()[0].get_file_info(bucket).type == fs.FileType.NotFound:
            raise InputError(f'--store {uri}: there is no bucket "{bucket}". Create it, or check the name.')
    return replace(folder, patience=OUTAGE_SECONDS)
