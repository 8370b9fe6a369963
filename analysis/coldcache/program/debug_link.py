"""Finding the file that an ELF's .gnu_debuglink names, where GDB looks for it."""

import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from coldcache.errors import InputError

_SYSTEM_FOLDER = Path("/usr/lib/debug")


class DebugFile(NamedTuple):
    content: bytes = b""
    flaw: str | None = None  # Why there is no content, though the ELF names a file.


def linked_debug_file(elf: ELFFile, path: Path, read: Callable[[Path], bytes]) -> DebugFile:
    is_complete = elf.has_dwarf_info(strict=True) and elf.has_section(".symtab")
    if is_complete or (link := elf.get_dwarf_link()) is None:
        return DebugFile()
    name = Path(os.fsdecode(link.filename)).name  # It must not lead to other folders.
    real = path.resolve().parent
    folders = [each for folder in (path.parent, real) for each in (folder, folder / ".debug")]
    flaws = []
    for file in (each / name for each in (*folders, _SYSTEM_FOLDER / real.relative_to("/"))):
        if not os.path.isfile(file) or file.samefile(path):  # noqa: PTH113, as a name may be too long
            continue
        try:
            content = read(file)
        except InputError as error:
            flaws.append(str(error))
            continue
        if zlib.crc32(content) == link.checksum:
            return DebugFile(content)
        flaws.append(f"{file} is from another build: its checksum is not the one in {path.name}.")
    missing = f"{path.name} names the debug file {name}, which is not beside it or in .debug/."
    return DebugFile(flaw=next(iter(flaws), missing))
