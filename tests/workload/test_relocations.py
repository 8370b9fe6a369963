"""Is a table of relocations told from data whose section only has such a name?"""

import pytest
from toolchains import BARE_GCC, link, tool

import coldcache


def returned(elf):
    path = elf.with_suffix(".toml")
    path.write_text(f'elf = "{elf.name}"\nmachine = "cortex-a5"\ncalls.f.call = "f()"')
    return coldcache.run(path).returned


@pytest.mark.parametrize("name", [".relocate", ".relay_state", ".rel.data", ".relro"])
def test_variables_in_a_section_that_starts_with_rel(tmp_path, name):
    (tmp_path / "a.s").write_text("""
        .data; v: .word 0x20000000, 23, 77
        .text; .global f; f: ldr r0, =v; ldm r0, {r0-r2}; add r0, r2; bx lr
    """)
    script = f"SECTIONS {{ .text 0x8000 : {{ *(.text) }} {name} 0x20000000 : {{ *(.data) }} }}"
    (tmp_path / "a.ld").write_text(script)
    tool(BARE_GCC, "-nostdlib", "-ef", "-Ta.ld", "a.s", "-o", "a.elf", folder=tmp_path)
    assert returned(tmp_path / "a.elf") == 0x2000_0000 + 77


INDIRECT = """
int __g_generic(void) { return 7; }
static void* choose(void) { return __g_generic; }
int g(void) __attribute__((ifunc("choose")));
int f(void) { return g() + 1; }
"""
MARKED = """SECTIONS { . = 0x8000; .text : { *(.text*) } .iplt : { *(.iplt) }
    .rel.own : { __rel_iplt_start = .; *(.rel.iplt) __rel_iplt_end = .; }
    .got 0x20000 : { *(.got.plt) *(.igot.plt) *(.got) } }"""


@pytest.mark.parametrize("flags", [(), ("-Ta.ld",)])
def test_an_indirect_function_is_bound_with_or_without_marks(tmp_path, flags):
    (tmp_path / "a.ld").write_text(MARKED)
    assert returned(link(tmp_path, {"a.c": INDIRECT}, "-static", "-nostdlib", "-ef", *flags)) == 8
