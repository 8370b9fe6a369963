"""Are machine files and overrides read as people write them, and refused clearly when wrong?"""

import shutil

import pytest
from helpers import cli, names, refusal

from coldcache import builtin_machines, load_machine, sweep
from coldcache.support.files import CONFIGS_FOLDER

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


@pytest.mark.parametrize(
    ("text", "field", "switch"),
    [
        ("[L2]\nhit-cycles = 3", "l2.hit_cycles", "l2.size"),
        ("[itlb]", "itlb", "itlb.entries"),
        ("icache.policy = 'lru'", "icache.policy", "icache.size"),
        ("write_buffer.coalesces = true", "write_buffer.coalesces", "write_buffer.entries"),
        ("accelerator.read_cycles = 3", "accelerator.read_cycles", "accelerator.technique"),
        ("core.float_cycles = 3", "core.float_cycles", "core.fpu"),
        ("core.aes_delay = 3", "core.aes_delay", "core.aes_instructions"),
        ("memory.fill_buffers = 3", "memory.fill_buffers", "memory.fill"),
    ],
)
def test_a_field_that_would_do_nothing_is_refused_in_any_file(tmp_path, text, field, switch):
    (tmp_path / "base.toml").write_text(f'extends = "arm7tdmi"\n{text}')
    (tmp_path / "top.toml").write_text('extends = "base.toml"')
    for name in ("base.toml", "top.toml"):
        message = refusal("run", "rc6", "--machine", tmp_path / name)
        assert names(message, f"base.toml: {field} would do nothing...{switch}")


def test_a_later_file_or_override_may_turn_a_part_on_or_off(tmp_path):
    (base := tmp_path / "base.toml").write_text('extends = "xscale"\ndtlb.miss_cycles = 7')
    (top := tmp_path / "top.toml").write_text('extends = "base.toml"\ndtlb.entries = 4')
    assert load_machine(top).dtlb == load_machine(base, set="dtlb.entries=4").dtlb
    assert not load_machine(top, set="dtlb.entries=0").tlbs
    study = {"analysis": "run", "workload": "rc6", "grid": {"dtlb.entries": [0, 4]}}
    table = sweep(study, machine=base, store=False, jobs=1).table()
    assert [misses > 0 for misses in table["tlb_misses"]] == [False, True]


def test_a_copy_of_each_built_in_machine_loads(tmp_path):
    for path in CONFIGS_FOLDER.glob("machines/*.toml"):
        assert load_machine(shutil.copy(path, tmp_path)) == load_machine(path.stem)
