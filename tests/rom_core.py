"""Calls the routines of the RP2040's stand-in ROM on Unicorn, where every register can be seen."""

import struct

import unicorn
from unicorn import arm_const

from coldcache.program.rom import load_rom

RAM, RAM_BYTES, RETURN = 0x2000_0000, 0x1000, 0x4000
WORD = 0xFFFF_FFFF
_REGISTERS = [getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(13)]


class RomCore:
    def __init__(self):
        self.image = load_rom("rp2040")
        self.core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
        self.core.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M0)
        self.core.mem_map(0, RETURN + 0x1000, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self.core.mem_map(RAM, RAM_BYTES)
        for segment in self.image.segments:
            self.core.mem_write(segment.address, segment.data)
        self.core.reg_write(arm_const.UC_ARM_REG_SP, RAM + RAM_BYTES)
        self.functions, self.data, self.lookup = struct.unpack("<3H", self.image.read(0x14, 6))

    def call(self, entry, *words):
        """Gives r0."""
        for register, word in zip(_REGISTERS, words, strict=False):
            self.core.reg_write(register, word & WORD)
        self.core.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        self.core.emu_start(entry, RETURN)
        return self.register(0)

    def register(self, number):
        return self.core.reg_read(_REGISTERS[number])

    def flags(self):
        """N, Z, C and V, from the top bit down."""
        return self.core.reg_read(arm_const.UC_ARM_REG_APSR) >> 28

    def find(self, code, table=None):
        return self.call(self.lookup, table or self.functions, ord(code[0]) | ord(code[1]) << 8)
