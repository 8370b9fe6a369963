"""Is a small planted leak found at its own line, and is code that does not leak left alone?

Each line that should be blamed says so in a comment, with the kind.
"""

import re

import pytest
from helpers import assembly_workload, c_workload

import coldcache

HEADER = """
#include <stdint.h>
_Alignas(1024) volatile uint8_t table[1024];
_Alignas(1024) volatile uint8_t other[1024];
volatile uint32_t sink;
__attribute__((noinline)) void work(void) { sink += 3; sink ^= 5; }
#define BLOCK void block(const uint8_t* key, const uint8_t* in, uint8_t* out)
#define WORD(bytes) (*(const uint32_t*)(bytes))
"""


def find(folder, body, *, setup=None, **options):
    """Runs `leak` and checks that just the marked lines are blamed."""
    source = HEADER + body
    result = coldcache.leak(c_workload(folder, source, setup=setup), **{"trials": 100, **options})
    marked = {
        (number, match[1])
        for number, line in enumerate(source.splitlines(), 1)
        if (match := re.search(r"// (address|branch|multiply)$", line))
    }
    assert sorted((finding.line, finding.kind) for finding in result.findings) == sorted(marked)
    assert all(finding.file.endswith("probe.c") for finding in result.findings)
    return result


def test_a_secret_branch(tmp_path):
    body = """BLOCK {
        if (key[0] & 1) { // branch
            work();
        }
        sink = 0;
    }"""
    (finding,) = find(tmp_path, body).findings
    assert (finding.function, finding.symbol) == ("block", None)
    assert {"time", "address"} <= set(finding.observers)


def test_a_secret_multiplier_shows_only_in_time(tmp_path):
    body = """BLOCK {
        uint32_t product, secret = WORD(key), public = WORD(in);
        __asm__("mul %0, %1, %2" : "=&r"(product) : "r"(secret), "r"(public));
        __asm__("mul %0, %1, %2" : "=&r"(product) : "r"(product + 1), "r"(secret)); // multiply
        sink = product;
    }"""
    result = find(tmp_path, body)
    assert [name for name, verdict in result.verdicts.items() if verdict == "leak"] == ["time"]


def test_a_leak_in_the_key_schedule_alone(tmp_path):
    body = """void setup(const uint8_t* key) {
        sink = table[key[3]]; // address
    }
    BLOCK { out[0] = in[0] ^ sink; }"""
    for phase in ("setup", "all"):
        assert find(tmp_path, body, setup="setup(key)", phase=phase).verdict == "leak"
    blocks_only = coldcache.leak(tmp_path / "probe.toml", trials=100)
    assert blocks_only.verdict == "none-seen"
    assert any("--phase setup" in note for note in blocks_only.notes)


def test_a_misaligned_sbox_leaks_where_an_aligned_one_does_not(tmp_path):
    body = r"""
    __asm__(".data; .balign 32; .space %d; .type box, STT_OBJECT; box: .space 32; .size box, 32");
    extern volatile uint8_t box[32];
    BLOCK {
        out[0] = box[key[0] & 31]; %s
    }"""
    assert find(tmp_path, body % (0, ""), set={"memory.fill": "blocking"}).verdict == "none-seen"
    result = find(tmp_path, body % (8, "// address"))
    assert [(table.symbol, table.lines, table.aligned) for table in result.tables] == [
        ("box", 2, False)
    ]
    assert any("box is misaligned" in note for note in result.notes)


@pytest.mark.parametrize(("offset", "aligned"), [(8, False), (64, True)])
def test_alignment_is_judged_for_a_table_inside_a_larger_symbol(tmp_path, offset, aligned):
    body = f"BLOCK {{\n sink = table[{offset} + key[0]]; // address\n}}"
    assert find(tmp_path, body).tables[0].aligned == aligned


def test_what_the_key_schedule_did_to_the_caches_is_not_laid_on_the_block(tmp_path):
    body = """void setup(const uint8_t* key) { for (int i = key[0] & 31; i--;) other[32 * i]; }
    BLOCK { for (int i = 0; i < 99; i++) table[32 * i % 1024]; }"""
    cache = {"dcache.policy": "random", "dcache.size": 512, "dcache.ways": 4}
    assert find(tmp_path, body, setup="setup(key)", set=cache).verdict == "none-seen"


def test_a_public_index_is_blamed_only_when_the_input_is_secret(tmp_path):
    body = "BLOCK {\n out[0] = table[in[0]] ^ table[in[1]] ^ key[0]; %s\n}"
    assert find(tmp_path, body % "").verdict == "none-seen"
    assert find(tmp_path, body % "// address", secret="input").verdict == "leak"


@pytest.mark.parametrize(("operand", "is_unused"), [("key[0]", False), ("in[1]", True)])
def test_a_key_that_is_never_used_gets_a_note(tmp_path, operand, is_unused):
    notes = find(tmp_path, f"BLOCK {{ out[0] = in[0] ^ {operand}; }}").notes
    assert any("did not change" in note for note in notes) == is_unused


def test_a_public_lookup_that_misses_because_of_a_secret_one_is_not_blamed(tmp_path):
    body = """BLOCK {
        out[0] = table[key[0]]; // address
        out[1] = table[in[0]];
    }"""
    assert find(tmp_path, body).findings[0].observers == ("time", "misses", "state", "address")


def test_runs_are_lined_up_again_after_each_secret_branch(tmp_path):
    body = """BLOCK {
        #pragma nounroll
        for (int i = 0; i < 16; i++) {
            if (key[i] & 1) { // branch
                work(); work(); work();
            }
            sink = other[in[i]];
        }
        work();
        sink = table[key[0]]; // address
    }"""
    assert [table.symbol for table in find(tmp_path, body).tables] == ["table"]


def test_each_table_is_blamed_for_the_observers_that_see_it(tmp_path):
    body = """BLOCK {
        sink = table[key[0]]; // address
        sink = table[key[1]]; // address
        sink = other[key[2]]; // address
    }"""
    seen = {table.symbol: table.observers for table in find(tmp_path, body).tables}
    # One lookup misses once, whichever line it takes.
    assert seen == {"table": ("time", "misses", "state", "address"), "other": ("state", "address")}


def test_a_rare_leak_is_found_behind_a_common_one(tmp_path):
    body = """BLOCK {
        sink = table[key[0]]; // address
        if (key[5] == 0xa7) { // branch
            work();
        }
        sink = 0;
    }"""
    find(tmp_path, body, trials=1500)


@pytest.mark.parametrize(
    "trigger",
    ["WORD(key) == 0", "WORD(in) == 0xffffffff", "WORD(key) == WORD(in)", "WORD(in) == 0x9e3779b9"],
)
def test_a_leak_that_needs_a_special_value_is_found_by_the_edge_cases(tmp_path, trigger):
    source = HEADER + f"BLOCK {{ if ({trigger}) sink = table[key[9]]; }}"
    address = coldcache.leak(
        c_workload(tmp_path, source), observers="address", trials=1000
    ).observers["address"]
    assert (address.verdict, address.differing) == ("leak", 0)


def test_any_other_value_can_be_pinned(tmp_path):
    source = HEADER + "BLOCK { if (WORD(in) * WORD(in + 4) == 35) sink = table[key[9]]; }"
    path, options = c_workload(tmp_path, source), {"observers": "address", "trials": 100}
    assert coldcache.leak(path, **options).verdict == "none-seen"
    assert coldcache.leak(path, input="0500000007".ljust(32, "0"), **options).verdict == "leak"


def test_calls_whose_times_cancel_still_leak(tmp_path):
    source = (
        HEADER
        + """
    __attribute__((noinline)) void spin(int n) { while (n--) __asm__ volatile(""); }
    void setup(const uint8_t* key) { spin(2 + (key[0] & 1)); }
    BLOCK { spin(3 - (key[0] & 1)); }"""
    )
    path = c_workload(tmp_path, source, setup="setup(key)")
    result = coldcache.leak(path, observers="time", phase="all", start="warm", trials=20)
    assert len(set(result.observations()["time"].sum(axis=1))) == 1
    assert result.verdict == "leak"


def test_inlined_code_names_its_own_line_and_its_caller(tmp_path):
    body = """static inline uint8_t fetch(uint8_t index) {
        return table[index]; // address
    }
    BLOCK { out[0] = fetch(key[0]) ^ fetch(key[1]); }"""
    (finding,) = find(tmp_path, body).findings
    assert (finding.function, finding.inlined_in[0].function) == ("fetch", "block")
    assert len(finding.addresses) == 2 and finding.instruction.startswith("ldrb")


def test_a_conditional_instruction_is_blamed_on_its_test_if_it_can_be_seen(tmp_path):
    body = "ldrb r3, [r0]; tst r3, #2; eorne r2, r2, #27; tst r3, #1; ldrne r3, [r1]"
    (finding,) = coldcache.leak(assembly_workload(tmp_path, body), trials=100).findings
    assert (finding.kind, finding.instruction, len(finding.addresses)) == (
        "branch",
        "tst r3, #1",
        1,
    )


def test_code_without_debug_information_or_a_symbol_for_its_table(tmp_path):
    source = (
        'void block(const unsigned char* key, char* in, char* out) { *out = "%s"[*key & 127]; }'
    )
    path = c_workload(tmp_path, source % ("0123456789abcdef" * 8), extra='cflags = ["-g0"]')
    result = coldcache.leak(path, trials=400)
    (finding,), (table,) = result.findings, result.tables
    assert (finding.function, finding.file, finding.line) == ("block", None, None)
    assert finding.location.startswith("block+0x")
    assert table.size == 128
    assert (
        coldcache.leak(path, trials=100, preload=table.reference).verdicts["state"] == "none-seen"
    )


def test_a_word_that_the_secret_misaligns_is_a_lookup_and_no_branch(tmp_path):
    body = """BLOCK {
        uint32_t word;
        __builtin_memcpy(&word, (const uint8_t*)table + 28 + (key[0] & 3), 4); // address
        sink = word;
    }"""
    (finding,) = find(tmp_path, body, machine="cortex-a5", observers="address").findings
    assert finding.symbol == "table"
