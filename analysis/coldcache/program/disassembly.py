"""One instruction as text."""

from coldcache.program.image import Image


def disassemble(image: Image, address: int) -> str:
    """The instruction at `address`, which is Thumb if it is odd or in a Thumb function."""
    import capstone  # type: ignore[import-untyped]

    symbol = image.symbols.at(address & ~1)
    is_thumb = address & 1 or (symbol is not None and symbol.is_thumb)
    code = image.read(address & ~1, 4)
    if not code:
        return "(outside the image)"
    mode = capstone.CS_MODE_THUMB if is_thumb else capstone.CS_MODE_ARM
    for version in (0, capstone.CS_MODE_MCLASS, capstone.CS_MODE_V8):
        decoder = capstone.Cs(capstone.CS_ARCH_ARM, mode | version)
        for _, _, mnemonic, operands in decoder.disasm_lite(code, address & ~1, count=1):
            return f"{mnemonic} {operands}".strip()
    return f".word {int.from_bytes(code, 'little'):#010x}"
