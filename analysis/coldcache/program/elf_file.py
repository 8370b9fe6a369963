"""pyelftools' view of an ELF, with the sections that it would refuse or leave packed."""

import io
import zlib
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section

_MAX_SECTION_BYTES = 512 << 20
_ELFCOMPRESS_ZSTD = 2


class _ZstdSection(Section):
    """pyelftools unpacks only zlib."""

    def data(self) -> bytes:
        import zstandard

        start = self.structs.Elf_Chdr.sizeof()
        self.stream.seek(self["sh_offset"] + start)
        packed = self.stream.read(self["sh_size"] - start)
        # A linker that works in parallel writes several frames.
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        return reader.read(min(self.data_size, _MAX_SECTION_BYTES))


class _GnuSection(Section):
    """A .zdebug section: `ZLIB`, its size in eight bytes, and the packed data."""

    @property
    def data_size(self) -> int:
        self.stream.seek(self["sh_offset"] + 4)
        return int.from_bytes(self.stream.read(8), "big")

    def data(self) -> bytes:
        self.stream.seek(self["sh_offset"] + 12)
        packed = self.stream.read(self["sh_size"] - 12)
        return zlib.decompressobj().decompress(packed, _MAX_SECTION_BYTES)


class ElfFile(ELFFile):
    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))

    def _make_section(self, section_header: Any) -> Any:
        name = self._get_section_name(section_header)
        if section_header["sh_type"] in ("SHT_REL", "SHT_RELA"):  # Data too may have these types.
            return Section(section_header, name, self)
        # pyelftools expects all or none to be packed, but a linker packs those that get smaller.
        if name.startswith(".zdebug_"):
            return _GnuSection(section_header, f".{name[2:]}", self)
        section = super()._make_section(section_header)
        if section.compressed:
            self.stream.seek(section["sh_offset"])
            if int.from_bytes(self.stream.read(4), "little") == _ELFCOMPRESS_ZSTD:
                return _ZstdSection(section_header, name, self)
        return section
