"""Are machine files and overrides read as people write them, and refused clearly when wrong?"""

import pytest
from helpers import cli, refusal

from coldcache import builtin_machines, load_machine

CLEAN = 'extends = "sa1110"\n[dcache]\nsize = 4096\npolicy = "lru"\n'


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").replace(" = ", "\t=\t").encode(),
        CLEAN.upper().encode(),
        *(
            CLEAN.replace("4096", f'"{size}"').encode()
            for size in ("4k", "4 KB", "4KiB", "4\xa0KiB", "4096")
        ),
        CLEAN.replace("4096", "0x1000").encode(),
    ],
)
def test_a_file_as_people_save_it_is_the_clean_one(tmp_path, content):
    path = tmp_path / "ma machine é.toml"
    path.write_bytes(content)
    expected = load_machine(set={"dcache.size": 4096, "dcache.policy": "lru"})
    named = {"name", "description"}
    assert load_machine(path).model_dump(exclude=named) == expected.model_dump(exclude=named)


def test_extends_is_relative_to_the_file_and_overrides_come_last(tmp_path):
    (tmp_path / "base.toml").write_text(CLEAN)
    (tmp_path / "top.toml").write_text('extends = "base.toml"\ndcache.ways = 4\nline_bytes = 16')
    machine = load_machine(tmp_path / "top.toml", set=["Line-Bytes=64"])
    assert (machine.dcache.size, machine.dcache.ways, machine.line_bytes) == (4096, 4, 64)


def test_a_recorded_machine_loads_again():
    recorded = cli("run", "aes-compact", "--machine", "XScale", "--json").json["experiment"]
    assert load_machine("xscale").model_validate(recorded["machine"]) == load_machine("xscale")


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("dcache.sise=4k", "Did you mean 'dcache.size'"),
        ("dcache.size=5000", "multiple of"),
        ("dcache.size=-1", "dcache.size"),
        ("dcache.size=1g", "dcache.size"),
        ("dcache.ways=0", "dcache.ways"),
        ("dcache.ways=true", "dcache.ways"),
        ("dcache.policy=lur", "Did you mean 'lru'"),
        ("line_bytes=48", "power of two"),
        ("core.isa=armv7", "armv5te"),
        ("memory.line_fill_cycles=fast", "memory.line_fill_cycles"),
        ("dcache.size", "has no value"),
    ],
)
def test_a_bad_override_is_named(setting, expected):
    assert expected in refusal("run", "aes-compact", "--set", setting)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('extends = "sa1110"\n[dcache]\nway = 2', "Did you mean 'ways'"),
        ('extends = "sa111"', "Did you mean 'sa1110'"),
        ('extends = "bad.toml"', "leads back"),
        ("line_bytes = 32", "'core' is missing"),
        ("[dcache", "not valid TOML"),
        ('extends = "arm7tdmi"\ndcache.size = "4k"', "needs 'ways'"),
        ('extends = "sa1110"\nformat = 2', "newer coldcache"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, expected):
    (tmp_path / "bad.toml").write_text(content)
    message = refusal("run", "aes-compact", "--machine", tmp_path / "bad.toml")
    assert expected in message
    assert "bad.toml" in message


def test_an_override_that_would_do_nothing_is_refused():
    assert "has no dcache" in refusal("run", "aes-v1", "--machine=arm7tdmi", "--set=dcache.ways=2")


@pytest.mark.parametrize("machine", builtin_machines(), ids=lambda machine: machine.name)
def test_every_machine_runs_aes(machine):
    assert cli("run", "aes-compact", "--machine", machine.name).code == 0
