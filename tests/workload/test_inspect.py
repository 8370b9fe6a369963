"""Does `inspect` list what is in an ELF, and does its draft run?"""

import re

import pytest
from helpers import cli, refusal
from toolchains import link

from coldcache.workload.catalog import load_workload
from coldcache.workload.image import build_image, load_image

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
