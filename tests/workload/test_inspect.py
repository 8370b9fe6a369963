"""Does `inspect` list what is in an ELF, and does its draft run?"""

import re

import pytest
from helpers import cli, refusal
from toolchains import link

from coldcache.program.build import build_image
from coldcache.workload.catalog import load_workload
from coldcache.workload.loading import load_image

PROGRAM = """
typedef unsigned char byte;
typedef struct { byte key[16]; int rounds; } toy;

__asm__(".section .rodata; .balign 64; .space 4; sbox: .fill 256, 1, 0x9c; .size sbox, 256; .text");
extern const byte sbox[];
const char greeting[] = "This is text, which nobody looks things up in.";
const void* const pointers[] = {sbox, greeting, sbox + 1, greeting + 1};
unsigned built_later[256];

void toy_set_key(const byte* key, int bits, toy* state) {
    for (int i = 0; i < bits / 8; i++) state->key[i] = key[i];
}
void toy_encrypt(const toy* state, byte* dst, const byte* src) {
    for (int i = 0; i < 16; i++) dst[i] = state->key[i] ^ src[i];
}
int main(void) { return 0; }
"""


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return link(tmp_path_factory.mktemp("inspect"), {"toy.c": PROGRAM}, "-static", "-g")


def by_name(items):
    return {item["name"]: item for item in items}


def test_tables_are_told_from_text_and_pointers(elf):
    listing = cli("inspect", elf, "--json").json
    tables = by_name(listing["tables"])
    assert {"sbox", "built_later"} <= tables.keys()
    assert not {"greeting", "pointers", "toy_encrypt"} & tables.keys()
    assert {"toy_set_key", "toy_encrypt"} <= by_name(listing["functions"]).keys()


@pytest.mark.parametrize(("line_bytes", "lines"), [(32, 9), (64, 5), (4, 64)])
def test_size_alignment_and_lines(elf, line_bytes, lines):
    options = ("--match", "SBOX", "--set", f"line_bytes={line_bytes}", "--json")
    [table] = cli("inspect", elf, *options).json["tables"]
    assert (table["size"], table["alignment"], table["lines"]) == (256, 4, lines)


def test_the_draft_follows_the_prototypes_and_is_never_overwritten(elf, tmp_path):
    draft = tmp_path / "toy.toml"
    assert cli("inspect", elf, "--out", draft).code == 0
    data = ("--key", "0f" * 16, "--input", "ff" * 16)
    assert cli("run", draft, "--machine", "xscale", *data, "--json").json["output"] == "f0" * 16
    assert "exists" in refusal("inspect", elf, "--out", draft)


def test_the_draft_for_an_aes_passes_the_cipher_check(tmp_path):
    elf = tmp_path / 'a "quoted" é.elf'
    elf.write_bytes(load_image(load_workload("aes-ttable")).content)
    assert 'cipher = "aes"' in cli("inspect", elf, "--out", tmp_path / "aes.toml").out
    for op in ("encrypt", "decrypt"):
        assert cli("run", tmp_path / "aes.toml", "--op", op).code == 0


def test_names_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "names.s").write_text('"[bold]encrypt\x1b[2J": mov pc, lr\n')
    elf = tmp_path / "names.elf"
    elf.write_bytes(build_image([tmp_path / "names.s"]).content)
    assert re.search(r"^\[bold]encrypt\\x1b\[2J ", cli("inspect", elf).out, re.MULTILINE)


# Each is the XOR of its key and its input. With it go its output, its input and their length.
PROTOTYPES = {
    "const toy* c, size_t blocks, byte* cipher16, const byte* plain16": (
        "cipher16", "plain16", "16 * blocks"
    ),
    "toy* c, byte* a, const byte* b, int n": ("a", "b", "16 * n"),
    "toy* c, byte* pt, byte* ct, int num_blocks": ("ct", "pt", "16 * num_blocks"),
    "toy* c, byte* x, byte* y": ("y", "x", "16"),
    "toy* c, byte* to, unsigned long long length, const byte* from": ("to", "from", "length"),
    "toy* c, int mode, const byte in[16], byte out[16]": ("out", "in", "16 * (mode == 1)"),
    "toy* c, byte* inout, int block_count": ("inout", "inout", "16 * block_count"),
    "toy* c, byte* out, size_t* out_len, const byte* in, size_t in_len": (
        "out", "in", "(*out_len = in_len)"
    ),
}  # fmt: skip


@pytest.mark.parametrize("prototype", PROTOTYPES)
def test_the_draft_does_real_work(tmp_path, prototype):
    target, source, length = PROTOTYPES[prototype]
    (tmp_path / "toy.c").write_text(f"""
        #include <stddef.h>
        typedef unsigned char byte;
        typedef struct {{ byte key[16]; }} toy;
        void toy_init(toy* c, const byte* secret, int n) {{ while (n--) c->key[n] = secret[n]; }}
        void toy_encrypt({prototype}) {{
            for (size_t i = 0; i < {length}; i++) {target}[i] = {source}[i] ^ c->key[i & 15];
        }}""")
    elf, draft = tmp_path / "toy.elf", tmp_path / "toy.toml"
    elf.write_bytes(build_image([tmp_path / "toy.c"]).content)
    cli("inspect", elf, "--out", draft)
    data = ("--key", "0f" * 16, "--input", "ff" * 16)
    assert cli("run", draft, *data, "--json").json["output"] == "f0" * 16
    assert ('result = "output"' in draft.read_text()) == (target != source)


def test_a_key_that_follows_a_set_up_is_its_schedule(tmp_path):
    (tmp_path / "toy.c").write_text("""
        void toy_setup(const char* key, char* schedule) { *schedule = ~*key; }
        void toy_encrypt(const char* in, char* out, const char* key) { *out = *in ^ *key; }""")
    (tmp_path / "toy.elf").write_bytes(build_image([tmp_path / "toy.c"]).content)
    assert "toy_encrypt(input, output, ctx)" in cli("inspect", tmp_path / "toy.elf").out
