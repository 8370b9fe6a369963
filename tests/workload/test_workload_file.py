"""Does a workload file mean the same however it is saved, and is a wrong one refused by name?"""

from dataclasses import replace

import pytest

from coldcache import InputError
from coldcache.workload.catalog import load_workload

CLEAN = """\
sources = ["cipher.c"]
cipher = "aes"
key_bytes = 16
buffers = { ctx = 8192 }

[encrypt]
setup = "set_key(ctx, key, key_bytes)"
block = "encrypt(ctx, input)"
result = "input"
"""


@pytest.fixture
def load(tmp_path):
    folder = tmp_path / "café and tea"
    folder.mkdir()
    (folder / "cipher.c").touch()

    def load(text, encoding="utf-8"):
        (folder / "mine.toml").write_bytes(text.encode(encoding))
        return load_workload(folder / "mine.toml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks(load, encoding):
    assert load(CLEAN, encoding) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\n\n"),
        (" = ", "\t=\t"),
        *(("8192", size) for size in ('"8k"', '"8 KB"', '"8KiB"', "0x2000")),
        ('"aes"', '"AES"'),
        ("sources", "format = 1\nsources"),
        ("[encrypt]", "[Encrypt]"),
        ("key_bytes =", "Key-Bytes ="),
        ("input", "INPUT"),
        ("(ctx", "(&Ctx"),
        ('["cipher.c"]', '"cipher.c"'),
        ('"cipher.c"', "'.\\cipher.c'"),
    ],
)
def test_spellings(load, old, new):
    assert load(CLEAN.replace(old, new)) == load(CLEAN)


def test_paths_are_relative_to_the_file(load, tmp_path, monkeypatch):
    absolute = load(f'cflags = "-I headers"\n{CLEAN}')
    assert absolute.cflags == ("-I", str(tmp_path / "café and tea" / "headers"))
    monkeypatch.chdir(tmp_path)
    relative = load_workload("café and tea/mine.toml")
    assert replace(relative, reference=absolute.reference) == absolute


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sources", "format = 2\nsources", "Use a newer coldcache"),
        ("buffers", "bufers", "'bufers'.*'buffers'"),
        ("block =", "blok =", "encrypt: .*'blok'.*'block'"),
        ("key_bytes = 16", "key_bytes = 20", "16, 24 or 32 for AES"),
        ("key_bytes = 16", "key_bytes = ", "line 3"),
        ("cipher.c", "other.c", "there is no file .*other.c"),
        ("cipher =", 'elf = "cipher.c"\ncipher =', "either elf"),
        ('"aes"', '"des"', "cipher: .*aes"),
        ("8192", '"4 GiB"', "over the limit of 16 MiB"),
        ("ctx =", "key =", "'key' always exists"),
        ('result = "input"', 'result = "inptu"', "Did you mean 'input'"),
        ("encrypt(ctx, input)", "encrypt(ctx, input", "encrypt.block: .* is not a call"),
    ],
)
def test_refusals_name_the_file_and_the_cause(load, old, new, cause):
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        load(CLEAN.replace(old, new))


def test_built_in_names_take_any_case_and_suggest_the_nearest():
    assert load_workload("AES_TTable").name == "aes-ttable"
    with pytest.raises(InputError, match="Did you mean 'aes-compact'"):
        load_workload("aes-compcat")


@pytest.mark.parametrize(
    ("name", "content", "fix"), [("a.c", b"", "`sources`"), ("a.out", b"\x7fELF", "inspect")]
)
def test_code_in_place_of_a_workload_file(tmp_path, name, content, fix):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=fix):
        load_workload(tmp_path / name)
