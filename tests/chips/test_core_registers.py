"""Do a Cortex-M's own registers, its SVC and ST's FLASH_ACR do what the manuals say?"""

import pytest
from firmware import Firmware
from helpers import names

import coldcache

SOURCE = """
#define CSR AT(0xe000e010)
#define RVR AT(0xe000e014)
#define CVR AT(0xe000e018)
#define ACR AT(0x40023c00)
#define CYCCNT AT(0xe0001004)
#define SPIN(turns) for (volatile int i = 0; i < (turns); i++) {}

uint32_t peek(uint32_t address) { return AT(address); }
uint32_t poke(uint32_t address, uint32_t value) { AT(address) = value; return AT(address); }

void nvic(void) {
    AT(0xe000e100) = 0x06, AT(0xe000e100) = 0x10, AT(0xe000e180) = 0x02;
    out[0] = AT(0xe000e100), out[1] = AT(0xe000e180);
    AT(0xe000e200) = 0x09, AT(0xe000e280) = 0x01;
    out[2] = AT(0xe000e200), out[3] = AT(0xe000e280);
}
void tick(uint32_t control, uint32_t reload, int turns) {
    RVR = reload, CVR = 1, CSR = control;
    SPIN(turns);
    out[0] = CVR, out[1] = CSR, out[2] = CSR;
}

const uint8_t box[2048] = {1};
uint32_t look(const uint8_t* key) {
    uint32_t sum = 0;
    for (int i = 0; i < 8; i++) sum += ((const volatile uint8_t*)box)[8 * key[i]];
    return sum;
}
void boot(void) { out[0] = ACR; }
void reread(uint32_t between, uint32_t after) {
    for (int pass = 0; pass < 2; pass++) {
        ACR = between, ACR = after;
        for (int i = 0; i < 4; i++) BYTE(box + 256 * i);
    }
}
void hot(void) {
    for (int i = 0; i < 3000; i++) {
        if (i % 100 == 0) ACR = (i / 100 * 0x101 & 0x707) | (i % 700 ? 0 : 0x1800);
        out[0] += BYTE(box + i * 20 % 200) + AT(0x2001c000 - 4 * (i % 2));
    }
}

#if __ARM_ARCH > 6
uint32_t basepri(uint32_t value) {
    __asm__ volatile("msr basepri, %0; mrs %0, basepri" : "+r"(value));
    return value;
}
void both_counters(void) {
    RVR = 0xffffff, CVR = 0, CSR = 5;
    for (int i = 0; i < 2; i++) {
        SPIN(100);
        __asm__ volatile(".balign 16; isb; ldr %0, [%2]; ldr %1, [%3]"
            : "=&l"(out[i]), "=&l"(out[2 + i]) : "l"(&CVR), "l"(&CYCCNT));
    }
}
#endif
"""
SVC = """
static uint64_t process_stack[64];
void serve(uint32_t* frame, uint32_t way_back, uint32_t ipsr) {
    frame[0] = frame[0] * frame[1] + BYTE(frame[6] - 2);
    out[0] = way_back, out[1] = ipsr, out[2] = (uint32_t)frame % 8;
#ifdef __ARM_FP
    __asm__ volatile("vmov s0, %0" ::"r"(99));
#endif
}
__attribute__((naked)) void on_svc(void) {
    __asm__("mov r1, lr; mrs r2, ipsr; mrs r0, msp; lsls r3, r1, #29; bpl 1f; mrs r0, psp;"
            "1: b serve");
}
// It returns a * b + 7, plus 1000 if the flags come back too.
__attribute__((naked)) uint32_t ask(uint32_t a, uint32_t b) {
    __asm__("push {lr}; cmp r0, r0; svc 7; bne 1f; movs r1, #250; lsls r1, #2; adds r0, r1;"
            "1: pop {pc}");
}
__attribute__((naked)) uint32_t as_task(uint32_t a, uint32_t b, void* top) {
    __asm__("push {r4, lr}; msr psp, r2; movs r2, #2; msr control, r2; isb; bl ask;"
            "mrs r4, control; movs r2, #0; msr control, r2; isb; adds r0, r4; pop {r4, pc}");
}
uint32_t task(void) { return as_task(3, 4, process_stack + 64); }
uint32_t masked(void) { __asm__ volatile("cpsid i"); return ask(1, 1); }
uint32_t ask_key(const uint32_t* key) { return ask(*key, 2); }
#ifdef __ARM_FP
__attribute__((naked)) uint32_t floats(uint32_t a) {
    __asm__("vmov s0, r0; svc 0; vmov r0, s0; bx lr");
}
#endif
"""


@pytest.fixture(scope="module")
def chips(tmp_path_factory):
    machines = ("stm32f407", "stm32f100", "cc2650", "rp2040")
    return {name: Firmware(tmp_path_factory.mktemp(name), name, SOURCE + SVC) for name in machines}


@pytest.mark.parametrize(
    ("machine", "part", "priorities"),
    [
        ("stm32f407", 0xC24, 0xF0F0_F0F0),
        ("stm32f100", 0xC23, 0xF0F0_F0F0),
        ("cc2650", 0xC23, 0xE0E0_E0E0),
        ("rp2040", 0xC60, 0xC0C0_C0C0),
    ],
)
def test_each_chip_has_its_part_number_and_priority_bits(chips, machine, part, priorities):
    firmware = chips[machine]
    assert firmware.run("poke(0xe000ed00, 0)").returned >> 4 & 0xFFF == part
    assert firmware.run("poke(0xe000e404, -1)").returned == priorities
    assert firmware.run("poke(0xe000ed1c, -1)").returned == priorities & 0xFF00_0000
    assert firmware.out("nvic()", 4) == [0x14, 0x14, 0x08, 0x08]
    if machine != "rp2040":
        assert firmware.run("basepri(255)").returned == priorities & 0xFF
        assert firmware.run("poke(0xe0000000, 64)").returned == 1  # the ITM is ready


@pytest.mark.parametrize(
    ("address", "written", "read"),
    [  # as CMEmu's authors read them from a CC2650
        (0xE000_ED08, -1, 0xFFFF_FF80),
        (0xE000_ED0C, 0x05FA_FFFA, 0xFA05_0700),
        (0xE000_ED0C, 0xFFFF_0700, 0xFA05_0000),
        (0xE000_ED20, -1, 0xE0E0_00E0),
        (0xE000_ED28, -1, 0),
        (0xE000_E010, 0, 4),
        (0xE000_E014, -1, 0xFF_FFFF),
        (0xE000_E01C, 0, 0xC007_5300),
    ],
)
def test_only_some_bits_keep_what_is_written(chips, address, written, read):
    assert chips["cc2650"].run(f"poke({address:#x}, {written})").returned == read


@pytest.mark.parametrize(
    ("call", "lines", "facts"),
    [
        ("poke(0xe000ed04, 0x10000000)", "", "interrupt pending...only SVC"),
        ("poke(0xe000e200, 8)", 'prepare = ["poke(0xe000e100, 8)"]', "interrupt pending"),
        ("poke(0xe000ef00, 3)", 'prepare = ["poke(0xe000e100, 8)"]', "interrupt pending"),
        ("poke(0xe000ed0c, 0x05fa0004)", "", "resets the chip"),
        ("peek(0xe000e01c)", "", "calibration...not modelled"),
        ("peek(0x40023c0c)", "", "FLASH...not modelled"),
        ("masked()", "", "svc...HardFault"),
    ],
)
def test_what_is_not_modelled_is_an_error(chips, call, lines, facts):
    assert names(chips["stm32f407"].error(call, lines), facts)


@pytest.mark.usefixtures("both_methods")
def test_systick_keeps_step_with_the_cycle_counter(chips):
    first, second, start, end = chips["stm32f407"].out("both_counters()", 4)
    assert first - second == end - start > 500


@pytest.mark.parametrize(("machine", "divider"), [("stm32f407", 8), ("rp2040", 125)])
def test_systick_wraps_and_has_a_slower_clock(chips, machine, divider):
    firmware = chips[machine]
    count, status, _ = firmware.out("tick(5, 0xffffff, 500)", 3)
    ticks = 2**24 - count
    assert 0 < firmware.run("tick(5, 0xffffff, 500)").total.cycles - ticks < 600
    assert status == 5
    assert firmware.out("tick(5, 999, 500)", 3) == [-ticks % 1000, 0x1_0005, 5]
    assert abs(2**24 - firmware.out("tick(1, 0xffffff, 500)", 1)[0] - ticks / divider) <= 1
    assert firmware.out("tick(4, 999, 500)", 2) == [0, 4]
    assert any("never comes" in note for note in firmware.run("tick(7, 999, 1)").notes)


def test_flash_acr_starts_as_start_up_code_or_a_reset_leaves_it(chips):
    firmware = chips["stm32f407"]
    assert firmware.out("boot()", 1) == [0x705]
    assert firmware.out("reset()", 1) == [0]
    assert firmware.out("reset()", 1, set="flash.starts_cached=true") == [0x705]
    assert firmware.run("reset()").total.icache_misses == 0


@pytest.mark.parametrize(
    ("control", "fields"),
    [
        (0x702, {"memory.line_fill_cycles": 2}),
        (0x605, {"flash.prefetch": False}),
        (0x305, {"dcache.size": 0}),
        (
            0x003,
            {
                "memory.line_fill_cycles": 3,
                "flash.prefetch": False,
                "icache.size": 0,
                "dcache.size": 0,
            },
        ),
    ],
)
def test_flash_acr_has_the_effect_of_the_machines_own_fields(chips, control, fields):
    firmware, options = chips["stm32f407"], {"key": "0011223344556677"}
    written = firmware.run("look(key)", f'prepare = ["poke(0x40023c00, {control})"]', **options)
    assert written.total == firmware.run("look(key)", set=fields, **options).total
    assert written.total != firmware.run("look(key)", **options).total


@pytest.mark.parametrize(("control", "verdict"), [(0, "proved"), (5, "leak"), (0x705, "leak")])
def test_and_on_a_proof(chips, control, verdict):
    lines = f'prepare = ["poke(0x40023c00, {control})"]'
    assert chips["stm32f407"].verdict("look(key)", lines, observer="time", map="FLASH") == verdict


def test_a_cache_that_is_off_keeps_its_lines_until_it_is_reset(chips):
    kept, emptied = (
        chips["stm32f407"].run(f"reread({between}, 0x705)").total.dcache_misses
        for between in (0x305, 0x1305)
    )
    assert emptied >= kept + 4


def test_hot_code_follows_each_change_as_the_stepper_does(chips, monkeypatch):
    fast = chips["stm32f407"].run("hot()").total
    monkeypatch.setattr(
        coldcache.engines.builtin, "METHOD", coldcache.engines._native.Method.STEPPER
    )
    assert chips["stm32f407"].run("hot()").total == fast


def test_wait_states_that_an_f100_lacks_read_back_with_a_note(chips):
    result = chips["stm32f100"].run("poke(0x40022000, 0x12)")
    assert result.returned == 0x32
    assert any("wait states" in note for note in result.notes)


@pytest.mark.usefixtures("both_methods")
@pytest.mark.parametrize("machine", ["stm32f407", "cc2650", "rp2040"])
def test_svc_goes_to_the_handler_and_comes_back(chips, machine):
    firmware = chips[machine]
    assert firmware.run("ask(6, 5)").returned == 1037
    assert firmware.out("ask(6, 5)", 3) == [0xFFFF_FFF9, 11, 0]
    assert firmware.run("task()").returned == 1019 + 2
    assert firmware.out("task()", 2) == [0xFFFF_FFFD, 11]


@pytest.mark.parametrize(("value", "way_back"), [(0, 0xFFFF_FFF9), (5, 0xFFFF_FFE9)])
def test_a_handler_leaves_the_floating_point_registers_as_they_were(chips, value, way_back):
    assert chips["stm32f407"].run(f"floats({value})").returned == value
    assert chips["stm32f407"].out(f"floats({value})", 1) == [way_back]


def test_a_profile_counts_an_exceptions_cycles_and_no_proof_passes_through_it(chips):
    firmware = chips["stm32f407"]
    profile = coldcache.profile(firmware.workload("ask(6, 5)")).to_dict()
    assert profile["total"]["cycles"] == sum(each["cycles"] for each in profile["functions"])
    assert firmware.verdict("ask_key(key)") == "inconclusive"


def test_svc_without_a_handler_is_never_a_linux_call(tmp_path):
    source = 'void getpid(void) { __asm__ volatile("movs r7, #20; svc 0" ::: "r0", "r7"); }'
    assert names(Firmware(tmp_path, "stm32f407", source).error("getpid()"), "svc...no handler")
    (tmp_path / "a.toml").write_text('sources = ["fw.c"]\n[calls.f]\ncall = "getpid()"')
    with pytest.raises(coldcache.GuestError, match="no handler"):
        coldcache.run(tmp_path / "a.toml", machine="stm32f407")
