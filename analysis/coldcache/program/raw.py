"""Reading a raw image: bytes for memory, with no symbols."""

from pathlib import Path

from coldcache.errors import InputError
from coldcache.program.elf import read_file
from coldcache.program.elf_memory import MAX_IMAGE_BYTES
from coldcache.program.image import Image, digest_of
from coldcache.program.segment import Segment
from coldcache.program.symbols import SymbolTable

_OTHER_FORMATS = {
    b"\x7fELF": "an ELF file. Name it under `elf`",
    b":02": "Intel HEX. Convert it with objcopy -I ihex -O binary",
    b":10": "Intel HEX. Convert it with objcopy -I ihex -O binary",
    b"S00": "in S-records. Convert it with objcopy -I srec -O binary",
    b"UF2\n": "a UF2 file. Use the .bin or .elf that it was made from",
}


def read_raw_image(path: Path, address: int, *, is_writable: bool) -> Image:
    content = read_file(path, MAX_IMAGE_BYTES)
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"{path} is not a raw image: it is {what}.")
    if not content:
        raise InputError(f"{path} is empty.")
    if address + len(content) > 1 << 32:
        raise InputError(f"{path} does not fit between {address:#x} and the end of memory.")
    segments = (Segment(address, len(content), content, is_writable, executable=True),)
    symbols = SymbolTable((), str(path))
    return Image(digest_of(segments), "unknown", segments, symbols, entry=address, is_raw=True)
