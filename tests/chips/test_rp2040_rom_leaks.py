"""Does a proof fail in just those routines of the RP2040's ROM that leak on the chip?"""

from helpers import call_workload

import coldcache
from coldcache.analyses.proof.tracking import track
from coldcache.observers import find_observer
from coldcache.program.source_lines import source_line

PRELUDE = """
typedef uint32_t Routine(uint32_t, uint32_t, uint32_t, uint32_t);
static Routine** find(int table, const char* code) {
    volatile uint16_t* volatile header = (uint16_t*)0x14;
    Routine* lookup = (Routine*)(uintptr_t)header[2];
    return (Routine**)lookup(header[table], code[0] | code[1] << 8, 0, 0);
}
#define FUNCTION(code) ((Routine*)find(0, code))
volatile uint32_t sink;
uint8_t area[128] __attribute__((aligned(4)));
"""
CALL = 'buffers = { key = 64 }\n[calls.f]\nsecret = ["key"]\ncall = "f(key)"\n'
PUBLIC = 'find(1, "SF")[0](0x3fc00000, 0x3fc00000, 0, 0)'
# The operands of each entry of SF and SD: a real, a word, or a long word.
OPERANDS = "rr rr rr rr rr rr r r rw r rw w ww w ww r r r r r r rr rr l lw l lw r rw r rw r"


def experiment_of(folder, calls):
    body = "".join(f"sink = {call};\n" for call in calls)
    source = f"{PRELUDE}void f(uint32_t* key) {{\n{body}sink = 0; }}"
    return coldcache.experiment(call_workload(folder, source, CALL), machine="rp2040")


def branching(folder, calls):
    """Those of the calls in which a secret reaches a branch. One tainted run tells."""
    subject = experiment_of(folder, calls)
    trial = coldcache.draw_trials(subject, 1)
    measured = track(subject, find_observer("time", subject), trial, 1, explores=False)
    lines = (folder / "calls.c").read_text().splitlines()
    sites = {each.calls[0] for each in measured.answers[0].reaches if each.kind == "branch"}
    found = {lines[source_line(measured.guest.image, site)[1] - 1] for site in sites}
    return [call for call in calls if f"sink = {call};" in found]


def calls_with_one_secret_bit():
    """It is the lowest of a word, and so decides no sign, exponent or leading zero."""
    for code in ("L3", "T3"):
        yield f'FUNCTION("{code}")(0x80000001 | (*key & 2), 0, 0, 0)'
    for code, real in (("SF", ["0x3fc00000"]), ("SD", ["0", "0x3ff80000"])):
        kinds = {"r": real, "w": ["4"], "l": ["4", "4"]}
        for index, operands in enumerate(OPERANDS.split()):
            words = [word for kind in operands for word in kinds[kind]]
            for secret in range(len(words)):
                given = [f"{w} | (*key & 1)" if n == secret else w for n, w in enumerate(words)]
                yield f'find(1, "{code}")[{index}]({", ".join([*given, "0", "0", "0"][:4])})'


def test_every_operand_of_floating_point_and_of_counting_zeros_decides_a_branch(tmp_path):
    calls = list(calls_with_one_secret_bit())
    assert branching(tmp_path, [*calls, PUBLIC]) == calls


def test_a_secret_size_or_alignment_decides_a_branch(tmp_path):
    calls = [
        f'FUNCTION("{code}")((uintptr_t)area, (uintptr_t)area + 64, 32 | (*key & 1), 0)'
        for code in ("MS", "S4", "MC", "C4")
    ]
    calls += [
        f'FUNCTION("{code}")((uintptr_t)area | *key & {to}, (uintptr_t)key | *key & {of}, 32, 0)'
        for code, to, of in (("MS", 2, 0), ("MC", 2, 0), ("MC", 0, 2))
    ]
    assert branching(tmp_path, [*calls, PUBLIC]) == calls


def test_secret_data_is_copied_filled_counted_and_reversed_without_a_trace(tmp_path):
    calls = [f'FUNCTION("{code}")(*key, 0, 0, 0)' for code in ("P3", "R3")]
    for size in (5, 55):
        for code, to, source in (("C4", 0, 0), ("MC", 0, 0), ("MC", 1, 1), ("MC", 1, 2)):
            calls.append(
                f'FUNCTION("{code}")((uintptr_t)area + {to}, (uintptr_t)key + {source}, {size}, 0)'
            )
        for code, to in (("S4", 0), ("MS", 0), ("MS", 3)):
            calls.append(f'FUNCTION("{code}")((uintptr_t)area + {to}, *key, {size}, 0)')
    assert coldcache.check([experiment_of(tmp_path, calls)]).verdict == "proved"


def test_check_puts_a_leak_down_to_the_line_that_called_the_rom(tmp_path):
    subject = experiment_of(tmp_path, ['FUNCTION("L3")(*key, 0, 0, 0)'])
    (result,) = coldcache.check([subject], observer="time").calls
    (finding,) = result.findings
    assert (result.verdict, finding.kind) == ("leak", "branch")
    assert "L3" in (tmp_path / "calls.c").read_text().splitlines()[finding.line - 1]
