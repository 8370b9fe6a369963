"""Does code that is annotated for Valgrind or ctgrind get the answers that they give?"""

import shutil
from pathlib import Path

import pytest
from helpers import call_workload

import coldcache

CALL = '[calls.f]\nrandom = ["bytes"]\ncall = "f(bytes)"'
ANNOTATED = """
#include <valgrind/memcheck.h>
volatile uint8_t table[256];
int f(volatile uint8_t* bytes) {
    int sum = table[bytes[0]];
    (void)VALGRIND_MAKE_MEM_UNDEFINED(bytes, 2);
    sum += table[bytes[1]];
    sum += table[bytes[2]];
    (void)VALGRIND_MAKE_MEM_DEFINED(bytes, 1);
    return sum + table[bytes[0]];
}
"""


@pytest.mark.parametrize("machine", ["sa1110", "stm32f407"])
@pytest.mark.parametrize("header", ["ours", "Valgrind's"])
def test_client_requests_mark_and_clear_secrets(tmp_path, machine, header):
    options = {"machine": machine}
    if header != "ours":
        if not Path("/usr/include/valgrind/memcheck.h").exists():
            pytest.skip("needs Valgrind's headers")
        shutil.copytree("/usr/include/valgrind", tmp_path / "include/valgrind")
        options["cflags"] = f"-I{tmp_path}/include -D__linux__"
    text = f"buffers = {{ bytes = 4 }}\n{CALL}"
    (finding,) = coldcache.check(call_workload(tmp_path, ANNOTATED, text), **options).new_findings
    assert (finding.line, finding.kind) == (9, "address")


def annotated(folder, body, *, before="", key=CALL):
    source = f"""#include <valgrind/memcheck.h>
        volatile uint8_t table[256], state[2];
        {before}
        int f(volatile uint8_t* bytes) {{ {body} }}"""
    return call_workload(folder, source, f"buffers = {{ bytes = 4 }}\n{key}")


MARK = "VALGRIND_MAKE_MEM_UNDEFINED(bytes, 1);"
LOW_BITS = "uint8_t bits = 15; VALGRIND_SET_VBITS(bytes, &bits, 1);"


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (f"if (RUNNING_ON_VALGRIND) {MARK} return table[bytes[0]];", ["address"]),
        (f"{LOW_BITS} return table[bytes[0] & 8];", ["address"]),
        (f"{LOW_BITS} return table[bytes[0] & 16];", []),
        (f"{MARK} return VALGRIND_CHECK_MEM_IS_DEFINED(bytes, 2);", ["assertion"]),
        (f"{MARK} return bytes[0] + VALGRIND_CHECK_MEM_IS_DEFINED(bytes + 1, 2);", []),
    ],
)
def test_each_request(tmp_path, body, kinds):
    (call,) = coldcache.check(annotated(tmp_path, body)).calls
    assert [each.kind for each in call.findings] == kinds
    assert call.verdict == ("suspect" if kinds else "proved")


def test_a_plain_run_is_told_the_same(tmp_path):
    assert coldcache.run(annotated(tmp_path, "return RUNNING_ON_VALGRIND;")).returned == 1


@pytest.mark.parametrize("key", [f'init = ["mark()"]\n{CALL}', f'{CALL}\nprepare = ["mark()"]'])
def test_a_mark_before_the_call(tmp_path, key):
    mark = "void mark(void) { VALGRIND_MAKE_MEM_UNDEFINED(state, 1); state[1] = state[0]; }"
    path = annotated(tmp_path, "return table[state[1]];", before=mark, key=key)
    assert coldcache.check(path).verdict == "suspect"


@pytest.mark.parametrize(("then", "verdict"), [("", "suspect"), ("ct_unpoison(at, 1);", "proved")])
def test_ctgrinds_empty_functions(tmp_path, then, verdict):
    (tmp_path / "marks.c").write_text(
        "void ct_poison(void* at, unsigned size) {}\nvoid ct_unpoison(void* at, unsigned size) {}\n"
    )
    source = f"""void ct_poison(void*, unsigned), ct_unpoison(void*, unsigned);
        volatile uint8_t table[256];
        int f(uint8_t* at) {{ ct_poison(at, 2); {then} return table[at[0]] + at[1]; }}"""
    path = call_workload(tmp_path, source, f"buffers = {{ bytes = 4 }}\n{CALL}")
    path.write_text(path.read_text().replace('"calls.c"', '"calls.c", "marks.c"'))
    assert coldcache.check(path).verdict == verdict
