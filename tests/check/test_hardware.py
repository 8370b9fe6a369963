"""Is a proof given only for hardware that its rules know, and for each chip that it may be?"""

import shlex
from unittest.mock import patch

import pytest
from helpers import assembly_workload, cli, names, refusal

import coldcache
from coldcache.engines.builtin import validity

SECRET_BYTE = "ldrb r3, [r0]; ldr r0, [r1]; mul r1, r0, r3"


def uncertain(folder, text, **options):
    (path := folder / "chip.toml").write_text(f'extends = "sa1110"\n{text}')
    return coldcache.load_machine(path, **options).uncertain


def test_a_proof_that_fails_under_an_uncertain_value_names_it_with_a_witness(tmp_path):
    path = assembly_workload(tmp_path, SECRET_BYTE)
    outcome = cli("check", path, "--observer", "time", "--json")
    (call,) = outcome.json["calls"]
    assert (outcome.code, call["verdict"]) == (3, "inconclusive")
    assert call["uncertain"]["field"] == "core.multiply_step_bits"
    commands = [shlex.split(run["command"])[1:] for run in call["uncertain"]["witness"]]
    assert len({cli(*each, "--json").json["total"]["cycles"] for each in commands}) == 2
    known = {"core.multiply_step_bits": [16, 24]}
    assert coldcache.check(path, observer="time", set=known).verdict == "proved"


def test_the_table_is_inherited_until_a_field_is_given(tmp_path):
    fields = {"memory.line_fill_cycles", "memory.fill", "core.multiply_step_bits"}
    assert uncertain(tmp_path, "").keys() == fields
    assert uncertain(tmp_path, 'memory.fill = "blocking"').keys() == fields - {"memory.fill"}
    assert "memory.fill" not in uncertain(tmp_path, "", set={"memory.fill": "blocking"})
    assert uncertain(tmp_path, "uncertain = {}") == {}
    for spelling in ('"dcache.ways" = [2, 4]', "dcache.ways = [2, 4]"):
        assert uncertain(tmp_path, f"[uncertain]\n{spelling}")["dcache.ways"] == (2, 4)


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ('"memory.fil" = ["blocking"]', "uncertain...fil"),
        ('"memory.fill" = ["soon"]', "fill...soon"),
    ],
)
def test_a_wrong_entry_is_refused(tmp_path, line, facts):
    (path := tmp_path / "chip.toml").write_text(f'extends = "sa1110"\n[uncertain]\n{line}')
    assert names(refusal("run", "aes-compact", "--machine", path), facts)


@pytest.mark.parametrize("machine", [each.name for each in coldcache.builtin_machines()])
def test_each_builtin_machine_is_listed(machine):
    assert validity.unlisted(coldcache.load_machine(machine), validity.PROOFS) == []


def test_a_pipeline_that_is_not_listed_is_not_proved(tmp_path):
    with patch.dict(validity.PROOFS, {"core.pipeline": ("scoreboard",)}):
        (call,) = coldcache.check("serpent", machine="stm32f407", op="encrypt").calls
    assert call.verdict == "inconclusive" and "core.pipeline = cortex-m3" in call.doubts[0]


def test_a_write_buffer_whose_entries_are_no_power_of_two_is_not_listed():
    machine = coldcache.load_machine("sa1110", set="write_buffer.entry_bytes=24")
    assert validity.unlisted(machine, validity.PROOFS) == ["write_buffer.entry_bytes = 24"]
