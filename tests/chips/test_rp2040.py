"""Does the RP2040 have what its SDK uses: the divider, the aliases, the clocks and the timer?"""

import pytest
from firmware import Firmware
from helpers import names

import coldcache

SOURCE = """
#define SIO(offset) AT(0xd0000000 + (offset))
#define INLINE static inline __attribute__((always_inline))

INLINE uint32_t divide(uint32_t a, uint32_t b, uint32_t is_signed, uint32_t* rest) {
    SIO(0x60 + 8 * is_signed) = a, SIO(0x64 + 8 * is_signed) = b;
    __asm__ volatile(".rept 8; nop; .endr");
    *rest = SIO(0x74);
    return SIO(0x70);
}
void both(uint32_t a, uint32_t b, uint32_t is_signed) { out[0] = divide(a, b, is_signed, out + 1); }
void status(void) {
    out[0] = SIO(0x78);
    __asm__ volatile(".balign 8; str %2, [%1, #0x60]; ldr %0, [%1, #0x78]"
                     : "=l"(out[1]) : "l"(0xd0000000), "l"(9));
    while (!(SIO(0x78) & 1)) {}
    out[2] = SIO(0x78), SIO(0x70), out[3] = SIO(0x78);
}
void hasty(void) {
    __asm__ volatile(".balign 8; str r0, [%0, #0x64]; ldr r0, [%0, #0x70]"
                     ::"l"(0xd0000000) : "r0");
}

const uint32_t table[256] = {11, 22, 33};
uint32_t index_by(const uint32_t* key, uint32_t is_signed) {
    uint32_t rest;
    divide(*key >> 1, 251, is_signed, &rest);
    return table[rest];
}
uint32_t then_public(const uint32_t* key) {
    uint32_t rest, secret = divide(key[0], key[1], 1, &rest);
    divide(1000, 251, 0, &rest);
    return secret + table[rest] + (SIO(0x78) & 2);
}
// Each call divides by what the last one left behind.
uint32_t left_over(const uint32_t* key) {
    SIO(0x60) = 200;
    __asm__ volatile(".rept 8; nop; .endr");
    uint32_t value = table[SIO(0x74)];
    SIO(0x64) = key[0] & 255;
    return value;
}

uint32_t through(uint32_t offset, uint32_t times) {
    uint32_t sum = 0;
    while (times--) sum += AT((uint32_t)(table + 2) + offset);
    return sum;
}
uint32_t two_ways(uint32_t a, uint32_t b) { return through(a, 1) + through(b, 1); }
uint32_t look(const uint8_t* key, uint32_t offset) {
    uint32_t sum = 0;
    for (int i = 0; i < 8; i++) sum += AT((uint32_t)(table + key[i]) + offset);
    return sum;
}
uint32_t mirror(uint32_t to, uint32_t from) { AT(to) = 0xabcd1234; return AT(from); }
uint32_t launder(const uint32_t* key) { AT(0x20001004) = *key & 255; return table[AT(0x21010400)]; }
uint32_t reads(uint32_t address) { AT(address), AT(address), AT(address); return 0; }
void locks(void) { out[0] = SIO(0x10c), out[1] = SIO(0x10c), SIO(0x10c) = 1, out[2] = SIO(0x10c); }

void boot(void) {
    AT(0x4000e000) = 0x3000, out[0] = AT(0x4000c008) & 0x3000;  // reset both PLLs,
    AT(0x4000f000) = 0x1000, out[1] = AT(0x4000c008) & 0x3000;  // and release one
    out[2] = AT(0x40024004) >> 31, out[3] = AT(0x40028000) >> 31;
    AT(0x40009030) = 2, out[4] = AT(0x40008038);
    for (uint32_t start = AT(0x40054028); AT(0x40054028) - start < 100;) {}
}
__attribute__((naked)) void _exit(int status) { __asm__("1: bkpt 0; b 1b"); }

uint32_t lookups;
void __aeabi_mem_init(void) { ++lookups; }
uint32_t count(void) { return lookups; }
"""
NO_ALLOCATE, NO_LOOKUP, UNCACHED = (n << 24 for n in (1, 2, 3))


@pytest.fixture(scope="module")
def pico(tmp_path_factory):
    return Firmware(tmp_path_factory.mktemp("pico"), "rp2040", SOURCE)


@pytest.mark.parametrize(
    ("a", "b", "is_signed", "quotient", "remainder"),
    [
        (-7, 2, 0, 0x7FFF_FFFC, 1),
        (-7, 2, 1, -3, -1),
        (7, -2, 1, -3, 1),
        (-(2**31), -1, 1, 2**31, 0),
        (7, 0, 0, -1, 7),
        (-7, 0, 1, 1, -7),
    ],
)
def test_the_divider(pico, a, b, is_signed, quotient, remainder):
    assert pico.out(f"both({a}, {b}, {is_signed})", 2) == [quotient % 2**32, remainder % 2**32]


def test_it_is_busy_for_a_while_and_dirty_until_its_quotient_is_read(pico):
    assert pico.out("status()", 4, start="warm") == [1, 2, 3, 1]
    assert names(pico.error("hasty()"), "divider...too soon")


@pytest.mark.parametrize("mapped", [(), "SIO"])
@pytest.mark.parametrize(
    ("call", "verdicts"),
    [
        ("index_by(key, 0)", ["leak"]),
        ("index_by(key, 1)", ["leak"]),
        ("then_public(key)", ["proved"]),
        ("left_over(key)", ["leak", "suspect"]),
        ("launder(key)", ["leak"]),
    ],
)
def test_a_proof_follows_the_divider_and_the_unstriped_ram(pico, call, verdicts, mapped):
    assert pico.verdict(call, map=mapped) in verdicts


@pytest.mark.usefixtures("both_methods")
def test_sio_answers_a_cycle_sooner_than_ram(pico):
    sio, ram = (pico.run(f"reads({at:#x})").total.cycles for at in (0xD000_0000, 0x2000_0000))
    assert ram - sio == 3


@pytest.mark.parametrize(
    ("address", "name", "part"),
    [(0x1400_0004, "XIP", "cache's controls"), (0xD000_009C, "SIO", "interpolator")],
)
def test_what_would_be_wrong_as_plain_memory_stays_an_error(pico, address, name, part):
    assert names(pico.error(f"reads({address:#x})", map=name), f"{part}...not modelled")


def test_a_spinlock_is_claimed_once(pico):
    assert pico.out("locks()", 3) == [8, 0, 8]


@pytest.mark.usefixtures("both_methods")
def test_each_read_of_uncached_flash_takes_its_time(pico):
    cached, uncached = (pico.run(f"through({offset}, 100)") for offset in (0, UNCACHED))
    assert cached.returned == uncached.returned == 3300
    assert uncached.total.cycles - cached.total.cycles == 100 * 40 - 56


@pytest.mark.parametrize(
    ("first", "second", "cycles"),
    [
        (0, 0, 56),
        (0, NO_ALLOCATE, 56),
        (NO_ALLOCATE, 0, 40 + 56),
        (NO_LOOKUP, 0, 40),
        (0, NO_LOOKUP, 56 + 40),
        (UNCACHED, NO_ALLOCATE, 40 + 40),
    ],
)
def test_the_other_aliases_use_the_cache_in_part(pico, first, second, cycles):
    result, least = (pico.run(f"two_ways({a}, {b})") for a, b in ((first, second), (0, 0)))
    assert result.returned == 66
    assert result.total.cycles - least.total.cycles == cycles - 56


def test_a_table_that_is_read_past_the_cache_hides_from_a_timer_alone(pico):
    assert pico.verdict("look(key, 0)", observer="time") == "leak"
    assert pico.verdict(f"look(key, {UNCACHED})", observer="time") == "proved"
    assert pico.verdict(f"look(key, {UNCACHED})") == "leak"
    assert pico.verdict(f"look(key, {NO_LOOKUP})", observer="time") != "proved"


@pytest.mark.parametrize("ram", [0x2000_0000, 0x2100_0000])
def test_both_views_of_ram_hold_the_same_words(tmp_path, ram):
    firmware = Firmware(tmp_path, "rp2040", SOURCE, ram=ram)
    for pair in ((0x2003_0018, 0x2102_C004), (0x2103_FFFC, 0x2003_FFFC)):  # bank 2, and bank 3
        for to, back in (pair, pair[::-1]):
            assert firmware.run(f"mirror({to:#x}, {back:#x})").returned == 0xABCD_1234
    assert not any("not within" in note for note in firmware.run("reset()").notes)


def test_start_up_code_finds_its_clocks_ready_and_the_timer_counting(pico):
    assert pico.out("reset()", 5) == [0, 0x1000, 1, 1, 4]
    assert pico.run("boot()", start="warm").total.cycles == pytest.approx(100 * 125, abs=200)
    assert any("changes nothing" in note for note in pico.run("boot()", map="TIMER").notes)


@pytest.mark.parametrize("lines", ["", 'prepare = ["__aeabi_mem_init()"]'])
def test_the_sdks_rom_lookups_run_once_before_a_call(pico, lines):
    assert pico.run("count()", lines).returned == 1


def test_a_whole_program_starts_at_its_reset_vector_and_ends_in_exit(tmp_path):
    source = """
    __attribute__((naked, noinline)) void _exit(int status) { __asm__("1: bkpt 0; b 1b"); }
    void boot(void) { _exit(3); }"""
    Firmware(tmp_path, "rp2040", source)
    assert coldcache.profile(tmp_path / "fw.elf", machine="rp2040").to_dict()["exit_status"] == 3
