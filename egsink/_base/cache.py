"""A bounded store of JSON values in the user's cache folder. When it fails, it is merely empty."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import diskcache
import platformdirs

from egsink._base.files import cause_of
from egsink_mlir.errors import Error

MOST_BYTES = 256 << 20
_LOCK_SECONDS = 2
_OWN_PACKAGES = ("egsink", "egsink_mlir", "egsink_rules")
_IMPORTED_AT = time.time_ns()


def folder() -> Path:
    try:
        return platformdirs.user_cache_path("egsink", appauthor=False)
    except RuntimeError as error:  # The user has no home, as in some containers.
        raise FileNotFoundError(error) from None


def digest(*parts: object) -> str:
    """A key for values whose `repr` says all about them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def load(key: str) -> Any:
    """The value that this very source of egsink stored for the key, or None."""
    with _forgiving(), _open() as cache:
        if (packed := cache.get(key)) is not None:
            stored_key, source, value = json.loads(zlib.decompress(packed))
            return value if (stored_key, source) == (key, _first_source_digest()) else None
    return None


def store(key: str, value: object) -> None:
    with _forgiving(), _open() as cache:
        source = _source_digest()
        packed = zlib.compress(json.dumps([key, source, value]).encode(), level=1)
        if source and len(packed) < MOST_BYTES / 8:
            cache.set(key, packed)


def clear() -> None:
    """Deletes every optimized module and measured choice that is kept on disk."""
    try:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(_database_folder())
    except OSError as error:
        raise Error(f"{folder()}: error: cannot clear the cache: {cause_of(error)}") from None


def _database_folder() -> Path:
    return folder() / "answers"


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle a row, or open a file, if the row told it to."""

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> bytes | None:
        return value if isinstance(value, bytes) else None


def _open() -> Any:
    private = _database_folder()
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Whoever can write an entry decides what XLA compiles.
    status = private.stat()
    if status.st_uid != os.getuid():
        raise PermissionError(f"{private} belongs to another user")
    if status.st_mode & 0o077:
        shutil.rmtree(private)
        private.mkdir(mode=0o700)
    return diskcache.Cache(
        private,
        timeout=_LOCK_SECONDS,
        disk=_BytesOnly,
        disk_min_file_size=MOST_BYTES,
        size_limit=MOST_BYTES,
        sqlite_mmap_size=0,  # A mapped file that is cut short would kill the process.
        eviction_policy="least-recently-used",
    )


@contextlib.contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError, diskcache.Timeout):
        pass  # It is full, read-only or busy.
    except Exception:  # It is damaged, which shows in too many ways to list.
        shutil.rmtree(_database_folder(), ignore_errors=True)


def _source_digest() -> str | None:
    """Stands for egsink's version, whose number stays the same from one commit to the next.

    None after an edit or an upgrade, since this process may then run old and new modules.
    """
    total = hashlib.sha256()
    for package in _OWN_PACKAGES:
        spec = importlib.util.find_spec(package)
        assert spec is not None and spec.submodule_search_locations
        for root in spec.submodule_search_locations:
            for parent, folders, files in os.walk(root):
                folders[:] = sorted(set(folders) - {"__pycache__"})
                for name in sorted(files):
                    with open(f"{parent}/{name}", "rb", buffering=0) as file:  # Path is slower.
                        content = file.read()
                        if os.fstat(file.fileno()).st_ctime_ns > _IMPORTED_AT:
                            return None
                    total.update(f"{parent.removeprefix(root)}/{name} {len(content)}".encode())
                    total.update(content)
    return total.hexdigest()


_first_source_digest = functools.cache(_source_digest)
