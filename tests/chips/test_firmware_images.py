"""Does Cortex-M firmware run as its own toolchain left it?"""

import struct

import pytest
from helpers import cli, names, refusal
from toolchains import BARE_GCC, tool

import coldcache

SOURCE = """
#include <stdint.h>
#define REGISTER(address) (*(volatile uint32_t*)(address))
extern uint32_t data_load[], data_start[], data_end[], stack_top[];
uint32_t seeds[4] = {3, 5, 7, 11}, results[5], process_stack[64];

__attribute__((noinline)) uint32_t work(uint32_t n) {
    uint32_t sum = 0;
    while (n--) sum = sum * 31 + seeds[n % 4];
    return sum;
}
__attribute__((noinline)) void clocks(void) { REGISTER(0x40023800) |= 1; }
__attribute__((noinline, noreturn)) void done(void) { for (;;) __asm__ volatile("wfi"); }

void reset(void) {
    for (uint32_t *to = data_start, *from = data_load; to < data_end;) *to++ = *from++;
    __asm__ volatile("cpsid i; msr psp, %0; isb" ::"r"(process_stack + 64));
    __asm__ volatile("mrs %0, primask" : "=r"(results[2]));
    __asm__ volatile("mrs %0, psp" : "=r"(results[3]));
    REGISTER(0xE000ED08) = 0x08000000;
    REGISTER(0xE000EDFC) |= 1 << 24;
    REGISTER(0xE0001004) = 0;
    REGISTER(0xE0001000) |= 1;
    results[0] = work(100);
    results[1] = REGISTER(0xE0001004);
    REGISTER(0x22000000 + ((uint32_t)&results[4] - 0x20000000) * 32 + 4 * 5) = 1;
    clocks();
    done();
}
__attribute__((section(".vectors"), used)) void* const vectors[] = {stack_top, reset};
"""
SCRIPT = """
MEMORY { FLASH : o = 0x08000000, l = 128k  RAM : o = 0x20000000, l = 8k }
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } >FLASH
    .data : { data_start = .; *(.data*) data_end = .; } >RAM AT>FLASH
    data_load = LOADADDR(.data);
    .bss : { *(.bss*) } >RAM
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
"""
WORK = sum((3, 5, 7, 11)[n % 4] * 31**n for n in range(100)) % 2**32


def build(folder, *flags):
    (folder / "fw.c").write_text(SOURCE)
    (folder / "fw.ld").write_text(SCRIPT)
    common = ("-O2", "-g", "-mthumb", "-nostdlib", "-ffreestanding", "-Tfw.ld", "-o", "fw.elf")
    tool(BARE_GCC, "fw.c", *flags, *common, folder=folder)
    return folder / "fw.elf"


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build(tmp_path_factory.mktemp("firmware"), "-mcpu=cortex-m4")


def workload(elf, text, source='elf = "fw.elf"'):
    path = elf.with_name("fw.toml")
    path.write_text(f'{source}\nmachine = "stm32f407"\n[calls.f]\n{text}')
    return path


def test_it_runs_from_reset_as_an_elf_and_as_a_raw_image(elf):
    from_elf = coldcache.run(
        workload(elf, 'call = "reset()"\nuntil = "done"'), map="RCC", dump="results"
    )
    symbols = {
        each.name: each.address
        for each in coldcache.inspect(elf).functions + coldcache.inspect(elf).tables
    }
    value, cycles, primask, psp, bits = struct.unpack("<5I", from_elf.memory["results"])
    assert (value, primask, psp, bits) == (WORK, 1, symbols["process_stack"] + 256, 1 << 5)
    alone = coldcache.run(workload(elf, 'call = "work(100)"'))
    assert alone.returned == WORK
    assert abs(cycles - alone.total.cycles) < 30  # the call itself, and what was prefetched

    tool("arm-none-eabi-objcopy", "-O", "binary", elf, elf.with_name("fw.bin"))
    text = f'call = "{symbols["reset"] | 1:#x}()"\nuntil = "{symbols["done"]:#x}"'
    raw = workload(elf, text, 'image = { file = "fw.bin", address = 0x08000000 }')
    from_raw = coldcache.run(raw, map="0x40023800+1k", dump="0x20000000+512")
    assert from_raw.total == from_elf.total
    assert from_elf.memory["results"] in from_raw.memory["0x20000000+512"]


def test_a_peripheral_is_named_with_the_way_to_map_it(elf):
    message = refusal("run", workload(elf, 'call = "clocks()"'))
    assert names(message, "clocks...0x40023800...RCC...--map RCC")


def test_waiting_for_an_interrupt_is_refused(elf):
    assert names(refusal("run", workload(elf, 'call = "done()"')), "wfi...interrupt...until")


@pytest.mark.parametrize(
    ("machine", "facts"),
    [("rp2040", "Thumb-2...stm32f407"), ("sa1110", "Thumb...stm32f407")],
)
def test_a_core_that_lacks_its_instructions_says_so(elf, machine, facts):
    assert names(refusal("run", workload(elf, 'call = "work(3)"'), "--machine", machine), facts)


def test_gem5_refuses_a_cortex_m_by_name(elf):
    assert "M-profile" in refusal("run", workload(elf, 'call = "work(3)"'), "--engine", "gem5")


@pytest.mark.parametrize(
    ("flags", "machine"),
    [
        ("-mcpu=cortex-m3", "stm32f100"),
        ("-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard", "stm32f407"),
        ("-mcpu=cortex-m0plus", "stm32f100"),  # by its addresses
    ],
)
def test_inspect_suggests_a_machine(tmp_path, flags, machine):
    result = cli("inspect", build(tmp_path, *flags.split()), "--json").json
    assert result["suggested_machine"] == machine
    assert f'machine = "{machine}"' in result["draft"]


def test_the_ti_cache_follows_its_mode_register(tmp_path):
    (tmp_path / "a.c").write_text("""
        #define REGISTER(address) (*(volatile unsigned*)(address))
        void f(unsigned mode) {
            REGISTER(0x40034004) = mode;
            while ((REGISTER(0x40034000) & 3) != mode) {}
            for (int i = 0; i < 200; ++i)
                __asm__ volatile(".rept 20; add.w r1, r1, r1; .endr" ::: "r1");
        }""")
    calls = "".join(f'[calls.{name}]\ncall = "f({n})"\n' for name, n in (("on", 1), ("off", 3)))
    (tmp_path / "a.toml").write_text(f'sources = ["a.c"]\nmachine = "cc2650"\n{calls}')
    on, off = (coldcache.run(tmp_path / "a.toml", call=name).total for name in ("on", "off"))
    assert on.cycles < 1.2 * on.instructions
    assert off.cycles > 1.9 * off.instructions  # two words take three cycles and one


def test_neon_is_refused_with_a_pointer_to_gem5(tmp_path):
    (tmp_path / "a.c").write_text('void f(void) { __asm__(".fpu neon; vadd.i32 q0, q1, q2"); }')
    (tmp_path / "a.toml").write_text('sources = ["a.c"]\n[calls.f]\ncall = "f()"')
    message = refusal("run", tmp_path / "a.toml", "--machine", "cortex-a5")
    assert names(message, "vadd.i32...NEON...gem5")


@pytest.mark.parametrize("machine", ["rp2040", "stm32f407", "cortex-a5"])
def test_the_miss_curve_passes_through_the_machines_own_data_misses(machine):
    result = coldcache.profile("aes-ttable", machine=machine, miss_curve=True).to_dict()
    own, total = coldcache.load_machine(machine), result["total"]
    [found] = [
        each["misses"] for each in result["miss_curve"]["dcache"] if each["size"] == own.dcache.size
    ]
    assert found == total["dcache_misses"] + total["icache_misses"] * own.flash.shared_cache


def test_a_trace_is_not_replayed_as_if_ram_were_flash(tmp_path):
    (tmp_path / "a.din").write_text("0 20000000\n")
    assert "flash" in refusal("trace", tmp_path / "a.din", "--machine", "stm32f407")


def test_thumb_code_has_about_the_dataflow_of_arm_code():
    arm, thumb = (
        coldcache.dataflow("aes-ttable", machine=name) for name in ("sa1110", "stm32f407")
    )
    assert thumb.operations["load"] == pytest.approx(arm.operations["load"], rel=0.05)
