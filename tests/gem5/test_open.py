"""Can a researcher keep gem5's own output, and change its system?"""

import pytest
from helpers import cli, names, refusal

import coldcache

pytestmark = pytest.mark.usefixtures("gem5")

RUN = ("run", "aes-ttable", "--engine", "gem5", "--cpu", "timing", "--blocks", 2)


@pytest.mark.slow
def test_its_files_are_kept_and_describe_the_measured_calls(tmp_path):
    out = tmp_path / "new" / "out"
    linux = ("--os", "linux", "--switch-every", 1, "--pollute-data", "1k", "--pollute-writes", 1)
    traced = ("--gem5-out", out, "--gem5-arg=--debug-flags=Cache")
    assert cli(*RUN, *linux, *traced, "--json").json == {
        **(plain := cli(*RUN, *linux, "--json").json),
        "experiment": {**plain["experiment"], "gem5_arg": ["--debug-flags=Cache"]},
    }
    assert "system.dcache" in (out / "trace.txt").read_text()
    assert "[system.minicache]" in (out / "config.ini").read_text()
    assert (out / "log").exists()

    total = cli(
        *RUN,
        "--start",
        "warm",
        "--set",
        "icache.size=256",
        "--set",
        "icache.ways=2",
        "--gem5-out",
        out,
        "--json",
    ).json["total"]
    (misses,) = coldcache.read_stats(out / "stats.txt")["system.icache.overallMisses::total"]
    assert misses == total["icache_misses"]


@pytest.mark.slow
def test_each_process_of_a_command_has_a_folder(tmp_path):
    options = {"engine": "gem5", "cpu": "timing", "gem5_out": tmp_path}
    coldcache.breakeven("aes-compact", "aes-ttable", trials=2, max_blocks=2, **options)
    runs = [line.split("\t") for line in (tmp_path / "runs.txt").read_text().splitlines()]
    assert {arguments.split()[0] for *_, arguments in runs} == {"aes-compact", "aes-ttable"}
    for folder, trials, _ in runs:
        assert f"{len(coldcache.read_stats(tmp_path / folder / 'stats.txt'))} trials" == trials


def test_a_script_changes_the_system(tmp_path):
    script = tmp_path / "small.py"
    script.write_text("def customise(system):\n    system.dcache.size = '1KiB'\n")
    customised = cli(*RUN, "--gem5-script", script, "--json").json
    assert customised["total"] == cli(*RUN, "--set", "dcache.size=1k", "--json").json["total"]
    assert any("small.py" in note for note in customised["notes"])


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("x = 1", "--gem5-script...customise(system)"),
        ("def customise(system): 1 / 0", "ZeroDivision"),
        (
            "from m5.objects import *\ndef customise(system):\n"
            "    system.dcache.prefetcher, system.dcache.mshrs = TaggedPrefetcher(), 2",
            "prefetcher of dcache...never fire",
        ),
    ],
)
def test_a_faulty_script(tmp_path, text, facts):
    (tmp_path / "bad.py").write_text(text)
    assert names(refusal(*RUN, "--gem5-script", tmp_path / "bad.py"), facts)


def customised(folder, body, *flags):
    script = folder / "own.py"
    script.write_text(f"from m5.objects import *\ndef customise(system):\n    {body}\n")
    return cli(*RUN, "--no-route", "--gem5-script", script, *flags, "--json").json


CACHE = "Cache(size='1KiB', assoc=32, tag_latency=0, data_latency=0, response_latency=0, mshrs=1, "
CACHE += "tgts_per_mshr=1, replacement_policy=FIFORP())"


@pytest.mark.slow
def test_a_scripts_latencies_are_in_the_cores_cycles(tmp_path):
    warm = ("--start", "warm", "--phase", "block")
    plain, slower = (
        customised(tmp_path, f"system.icache.tag_latency = {n}", *warm)["total"] for n in (0, 3)
    )
    assert slower["cycles"] - plain["cycles"] == pytest.approx(3 * plain["instructions"], rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "field"),
    [
        (f"system.dcache = {CACHE}", "dcache.size=1k"),
        (
            f"system.dcache = {CACHE}; system.dcache.cpu_side = system.data_bus.mem_side_ports",
            "dcache.size=1k",
        ),
        (
            "system.dcache.prefetcher = TaggedPrefetcher(degree=1, prefetch_on_pf_hit=True)",
            "dcache.prefetch=next-line",
        ),
    ],
    ids=["replaced", "replaced and wired", "prefetcher"],
)
def test_a_scripts_part_acts_as_the_machine_files_does(tmp_path, body, field):
    wanted = cli(*RUN, "--no-route", "--set", field, "--json").json["total"]
    assert customised(tmp_path, body)["total"] == wanted


@pytest.mark.slow
def test_an_added_cache_is_flushed_and_counted_under_any_name(tmp_path):
    linux = ("--os", "linux", "--switch-every", 1, "--pollute-data", 0, "--pollute-code", 0)
    body = (
        "system.{0} = {1}; system.dcache.mem_side.splice(system.{0}.cpu_side, system.{0}.mem_side)"
    )
    named, other = (
        customised(tmp_path, body.format(name, CACHE.replace("1KiB", "16KiB")), *linux)
        for name in ("l2", "victims")
    )
    assert other["total"] == named["total"] | {"l2_misses": 0}
    assert names(" ".join(other["notes"]), f"`victims` missed {named['total']['l2_misses']}.0")


@pytest.mark.slow
def test_a_debug_window_changes_no_result():
    linux = (*RUN, "--os", "linux", "--switch-every", 1, "--pollute-data", "1k", "--json")
    linux += ("--observer", "misses")
    flags = ("--gem5-arg=--debug-end=1", "--gem5-arg=--debug-ignore", "--gem5-arg=system.memory")
    plain, windowed = (cli(*linux, *more).json for more in ((), flags))
    assert windowed | {"experiment": None} == plain | {"experiment": None}


def test_an_out_of_order_core_gives_the_right_block_sooner():
    in_order, o3 = (
        coldcache.run("aes-ttable", start="warm", **more)
        for more in ({}, {"engine": "gem5", "cpu": "o3"})
    )
    assert (o3.output, o3.total.instructions) == (in_order.output, in_order.total.instructions)
    assert o3.total.cycles < in_order.total.cycles
