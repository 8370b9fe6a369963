"""A trace's text, in pieces of whole lines, from a file or a pipe, compressed or not."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, cast

from coldcache.engines import _native
from coldcache.errors import InputError
from coldcache.support.files import PathLike, encoding_of
from coldcache.support.progress import Progress

_PIECE_CHARACTERS = 1 << 20
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}


class _Lookahead(io.BufferedIOBase):
    """A stream whose first bytes can be seen before they are read. A pipe cannot go back."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.head = self._unread = stream.read(8)
        self.position = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        size = size if size is not None and size >= 0 else _PIECE_CHARACTERS
        data, self._unread = self._unread[:size], self._unread[size:]
        data += self._stream.read(size - len(data))
        self.position += len(data)
        return data

    read1 = read


def read_pieces(source: PathLike | BinaryIO, name: str, progress: Progress | None) -> Iterator[str]:
    try:
        with ExitStack() as stack:
            size = 0
            if isinstance(source, str | os.PathLike):
                size = Path(source).stat().st_size
                source = stack.enter_context(Path(source).open("rb"))
            stored = _Lookahead(source)
            plain = _decompress(stored)  # a traced program may print any bytes among the records
            encoding = encoding_of(plain.head)
            text = io.TextIOWrapper(cast(BinaryIO, plain), encoding, errors="replace")
            while piece := text.read(_PIECE_CHARACTERS):
                yield piece + text.readline(_native.MAX_TRACE_LINE_BYTES + 1)
                if progress and size:
                    progress("KiB replayed", stored.position >> 10, size >> 10)
    except EOFError:
        raise InputError(
            f"{name} is cut off: its compressed data stops short. Copy it again."
        ) from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"Cannot read {name}: {getattr(error, 'strerror', '') or error}."
        ) from None


def _decompress(stream: _Lookahead) -> _Lookahead:
    for magic, decompressor in _DECOMPRESSORS.items():
        if stream.head.startswith(magic):
            return _Lookahead(decompressor(stream))
    return stream
