"""Are routing, locking and preloading three different things, each with its limits?"""

import pytest
from helpers import assembly_workload, refusal

import coldcache

HOSTILE = {"quantum": 300, "os": "linux", "pollute_data": "64k", "pollute_writes": 0.5}


def tables(**sizes):
    return "\n".join(f"{name}: .space {size}; .size {name}, {size}" for name, size in sizes.items())


def reads(name, size):
    return (
        f"ldr r3, ={name}; mov r4, #0; 1: ldrb r5, [r3, r4]; add r4, #1; cmp r4, #{size}; bne 1b;"
    )


def test_routed_lookups_go_to_the_mini_cache_and_nowhere_else():
    subject = coldcache.experiment("aes-compact")
    trial = coldcache.draw_trials(subject, 1)
    routed = coldcache.simulate(subject, trial)
    unrouted = coldcache.simulate(coldcache.experiment(subject, no_route=True), trial)
    assert routed.total("minicache_accesses") == 40 + 160  # the key schedule, and ten rounds
    assert unrouted.total("minicache_accesses") == 0
    assert unrouted.total("dcache_accesses") - routed.total("dcache_accesses") == 200


def test_two_sboxes_fit_the_mini_cache_only_when_aligned(tmp_path):
    def result(padding):
        data = f".space {padding}\n{tables(first=256, second=256)}"
        path = assembly_workload(tmp_path, reads("first", 256) + reads("second", 256), data=data)
        return coldcache.run(path, blocks=4, route=["first", "second"])

    aligned, misaligned = result(0), result(4)
    assert aligned.total.minicache_misses == 0
    assert not any("thrash" in note for note in aligned.notes)
    assert misaligned.total.minicache_misses >= 4 * 3
    assert any("17 lines" in note and "thrash" in note for note in misaligned.notes)


@pytest.mark.parametrize("machine", ["xscale", "arm920t"])
def test_a_locked_line_never_leaves(machine):
    def misses(**options):
        result = coldcache.run("aes-ttable", blocks=4, machine=machine, **HOSTILE, **options)
        by_symbol = result.misses_by_symbol
        return by_symbol["icache"].get("aes_encrypt"), by_symbol["dcache"].get("enc_table")

    assert all(misses())
    assert misses(lock=["enc_table", "aes_encrypt"], start="flushed") == (None, None)


@pytest.mark.parametrize(("machine", "lost_lines"), [("xscale", 1), ("arm920t", 8)])
def test_locking_takes_capacity_from_everyone_else(tmp_path, machine, lost_lines):
    """One locked line costs XScale that line, and the ARM920T a way of each of its eight sets."""
    size = coldcache.load_machine(machine).dcache.size

    def thrashes(lines):
        body = f"mov r3, r0; mov r4, #{lines & ~255}; orr r4, #{lines & 255};"
        body += "1: ldr r5, [r3], #32; subs r4, #1; bne 1b"
        data = tables(pinned=32, sweep=size)
        path = assembly_workload(tmp_path, body, data=data, block="block(sweep, input, output)")
        return coldcache.run(path, machine=machine, lock="pinned", start="warm").total.dcache_misses

    room = size // 32 - lost_lines
    assert not thrashes(room)
    assert thrashes(room + 1)


def test_a_preload_is_paid_for_in_each_call():
    plain = coldcache.run("aes-ttable", blocks=3, start="warm")
    preloaded = coldcache.run("aes-ttable", blocks=3, start="warm", preload="enc_table")
    extra = preloaded.setup.instructions - plain.setup.instructions
    assert extra >= 32
    assert preloaded.blocks.instructions - plain.blocks.instructions == 3 * extra
    cold = coldcache.run("aes-ttable", phase="block", preload="enc_table")
    assert cold.misses_by_symbol["dcache"]["enc_table"] == 32


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--lock", "sbox"], ["cannot lock", "--route", "sa1110-locked"]),
        (["--machine", "arm7tdmi", "--lock", "sbox"], ["cannot lock", "xscale"]),
        (["--machine=xscale", "--set=dcache.size=1k", "--lock=enc_table"], ["32 ways", "lock 28"]),
        (["--machine", "arm920t", "--route", "sbox"], ["no mini-cache", "--lock"]),
        (["--machine=xscale", "--route=sbox", "--lock=sbox"], ["one cache"]),
        (["--route", "aes_encrypt"], ["is code"]),
        (["--preload", "enc_tabel"], ["Did you mean 'enc_table'"]),
    ],
)
def test_what_cannot_be_placed_is_refused(arguments, expected):
    message = refusal("run", "aes-ttable", *arguments)
    for text in expected:
        assert text in message
