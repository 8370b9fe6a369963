"""Is a secret followed from where it is drawn to wherever the code puts it, and no further?"""

import shlex

import pytest
from helpers import call_workload, cli, names, refusal

import coldcache

TABLE = "volatile uint8_t table[256];\n"
KEYED = """#include <stdlib.h>
typedef struct { int rounds; uint8_t* heap; uint8_t schedule[4]; } Context;
uint8_t global;
void set_key(Context* c, const uint8_t* key) { c->rounds = 3, c->heap = malloc(4); SET; }
int use(Context* c) {
    int sum = 0;
    for (int i = 0; i < c->rounds; i++) sum += USE;
    return sum;
}
"""
KEYED_CALL = """heap = 1024
buffers = { key = 2, context = 12 }
[calls.use]
secret = ["key"]
prepare = ["set_key(context, key)"]
call = "use(context)"
"""


def keyed(folder, setting, use, extra=""):
    source = TABLE + KEYED.replace("SET", setting).replace("USE", use)
    return call_workload(folder, source, KEYED_CALL + extra)


def single(folder, source, keys, buffers="key = 4, data = 4"):
    text = f"heap = 1024\nbuffers = {{ {buffers} }}\n[calls.f]\n{keys}"
    return call_workload(folder, TABLE + source, text)


@pytest.mark.parametrize("place", ["c->schedule[1]", "c->heap[2]", "global"])
def test_what_prepare_makes_of_a_key_is_secret(tmp_path, place):
    path = keyed(tmp_path, f"{place} = key[0] ^ key[1]", f"table[{place}]")
    (finding,) = coldcache.check(path).new_findings
    assert (finding.line, finding.kind, finding.status) == (10, "address", "leak")
    views = [cli(*shlex.split(run.command)[1:]).out for run in finding.witness]
    assert all(run.digest in out for run, out in zip(finding.witness, views, strict=True))
    assert finding.witness[0].digest != finding.witness[1].digest
    assert coldcache.leak(path, observers="address", trials=100).verdict == "leak"
    # The round count and the pointer beside it stay public.
    safe = keyed(tmp_path, f"{place} = key[0]", f"{place} ^ i")
    assert coldcache.check(safe).verdict == "proved"


@pytest.mark.slow
def test_harden_and_the_study_see_it_too(tmp_path):
    path = keyed(tmp_path, "c->heap[0] = key[0]", "table[c->heap[0]]")
    assert coldcache.harden(path, trials=100).rows[0].verdicts["address"] == "leak"
    assert coldcache.study(path, path, trials=100, max_blocks=4).leakage[0].verdict == "leak"


def test_what_prepare_writes_under_a_secret_branch_is_secret(tmp_path):
    setting = "if (key[0] == 77 && key[1] == 78) { (void)table[0]; global = 64; }"
    assert coldcache.check(keyed(tmp_path, setting, "table[global]")).new_findings


def test_public_takes_back_what_is_public_by_design(tmp_path):
    setting, use = "c->schedule[0] = key[0], global = key[1]", "table[c->schedule[0]] + global"
    assert coldcache.check(keyed(tmp_path, setting, use)).verdict == "leak"
    path = keyed(tmp_path, setting, use, 'public = ["context[8:9]"]')
    assert coldcache.check(path).verdict == "proved"
    assert coldcache.leak(path, trials=100).verdict == "none-seen"
    both = keyed(tmp_path, setting, use, 'public = ["key"]')
    assert names(refusal("check", both), "key...both")


def test_a_public_range_may_hold_what_prepare_did_not_write(tmp_path):
    use = "table[c->schedule[0] == 2 ? global : 0]"
    path = keyed(tmp_path, "c->schedule[0] = 1, global = key[1]", use, 'public = ["context[8:9]"]')
    assert coldcache.check(path).verdict != "proved"


def test_each_secret_that_is_never_read_is_named(tmp_path):
    keys = 'secret = ["key", "data"]\ncall = "f(key, data)"'
    path = single(tmp_path, "int f(int* key, int* data) { return *key; }", keys)
    outcome = cli("check", path)
    assert outcome.code == 3 and "never read the secret data," in outcome.err


@pytest.mark.parametrize(("use", "verdict"), [("table[byte]", "leak"), ("byte + 1", "proved")])
def test_a_secret_on_stdin(tmp_path, use, verdict):
    source = f"""#include <unistd.h>
        int f(void) {{ uint8_t byte; read(0, &byte, 1); return {use}; }}"""
    path = single(tmp_path, source, 'secret = ["key"]\nstdin = "key"\ncall = "f()"')
    assert coldcache.check(path).verdict == verdict


@pytest.mark.parametrize(("key", "verdict"), [("", "leak"), ('public = "getrandom"', "proved")])
def test_randomness_is_secret_unless_the_file_says_otherwise(tmp_path, key, verdict):
    source = """int f(uint8_t* key) {
        uint8_t nonce;
        register uint32_t r0 __asm__("r0") = (uint32_t)&nonce, r1 __asm__("r1") = 1;
        register uint32_t r2 __asm__("r2") = 0, getrandom __asm__("r7") = 384;
        __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(getrandom) : "memory");
        return table[nonce] + *key;
    }"""
    path = single(tmp_path, source, f'secret = ["key"]\ncall = "f(key)"\n{key}')
    assert coldcache.check(path).verdict == verdict


@pytest.mark.parametrize("command", ["check", "leak", "harden"])
@pytest.mark.parametrize(("access", "verb"), [("return key[4]", "reads"), ("key[4] = 1", "writes")])
def test_an_access_past_a_buffer_names_its_line(tmp_path, command, access, verb):
    source = f"int f(volatile uint8_t* key) {{\n{access};\nreturn *key; }}"
    path = single(tmp_path, source, 'secret = ["key"]\ncall = "f(key)"')
    assert names(refusal(command, path), f"calls.c:5 {verb} key+4, past its 4 bytes")


@pytest.mark.parametrize(("stored", "code"), [("*key", 3), ("5", 0)])
def test_a_secret_that_goes_to_a_peripheral(tmp_path, stored, code):
    source = f"int f(int* key) {{ *(volatile int*)0x40020000 = {stored}; return *key; }}"
    path = single(tmp_path, source, 'secret = ["key"]\ncall = "f(key)"')
    for command in ("check", "leak"):
        outcome = cli(command, path, "--machine", "stm32f407", "--map", "0x40020000+1k")
        assert (outcome.code, "goes to a peripheral" in outcome.err) == (code, bool(code))
