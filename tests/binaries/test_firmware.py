"""Do ELF files run as firmware toolchains lay them out?"""

import pytest
from helpers import refusal
from toolchains import BARE_GCC, elf_workload, tool

import coldcache

SOURCE = """
unsigned char table[4] = {10, 20, 30, 40};
unsigned calls;
__attribute__((section(".ram_code"), noinline, long_call)) int add(int x) { return x + 5; }
void f(const unsigned char* key, unsigned char* out) {
    out[0] = table[key[0] & 3];
    out[1] = ++calls;
    out[2] = add(table[0]++);
}
"""
IN_RAM = ".data 0x40000000 : { *(.data*) *(.ram_code) }"
LAYOUTS = {
    "one segment for the ROM, as Keil writes it": f"""
        PHDRS {{ rom PT_LOAD; }}
        SECTIONS {{ .text 0x100 : {{ *(.text*) }} :rom {IN_RAM} :NONE .bss : {{ *(.bss*) }} :NONE }}
    """,
    "data stored in ROM and run in RAM": f"""
        MEMORY {{ ROM : o = 0, l = 64k }}
        SECTIONS {{ .text : {{ *(.text*) }} >ROM {IN_RAM} AT>ROM .bss : {{ *(.bss*) }} }}
    """,
    "a segment that allows less than its sections need": """
        PHDRS { all PT_LOAD FLAGS(4); }
        SECTIONS {
            ER_ROM 0x100 : { *(.text* .ram_code) } :all
            RW_RAM 0x2000 : { *(.data* .bss*) } :all
        }
    """,
}


def firmware(folder, layout, source=SOURCE):
    (folder / "a.c").write_text(source)
    (folder / "a.ld").write_text(layout)
    flags = ["-O2", "-mcpu=arm7tdmi", "-nostdlib", "-Ta.ld", "-ef", "-o", "a.elf"]
    tool(BARE_GCC, "a.c", *flags, folder=folder)
    return elf_workload(folder / "a.elf", "f(key, output)")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_variables_have_their_first_values_where_they_run(tmp_path, layout):
    result = coldcache.run(firmware(tmp_path, LAYOUTS[layout]), machine="arm7tdmi", key="02" * 16)
    assert list(result.output[:3]) == [30, 1, 15]


def test_data_that_keil_has_compressed_is_never_taken_for_its_values(tmp_path):
    workload = firmware(tmp_path, next(iter(LAYOUTS.values())), SOURCE + "void __decompress() {}")
    assert "--datacompressor" in refusal("run", workload, "--machine", "arm7tdmi")
