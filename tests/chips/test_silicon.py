"""Does `silicon` read CMEmu's format? These archives are made up, with a known count."""

import io
import struct
import tarfile

import msgpack
import pytest
import zstandard
from helpers import cli, names, refusal

FLASH, RAM = 0x0800_0000, 0x2000_0000
# ldr r0, =DWT; ldr r4, =RAM; nop; nop; ldr r2, [r0, #4]; muls r1, r1 five times; ldr r3, [r0, #4];
# subs r3, r3, r2; str r3, [r4]; and the exit
CODE = struct.pack(
    "<14H", 0x4806, 0x4C07, *[0xBF00] * 2, 0x6842, *[0x4349] * 5, 0x6843, 0x1A9B, 0x6023, 0xE7FE
)
IMAGE = struct.pack("<II", RAM + 0x1000, FLASH + 9) + CODE + struct.pack("<II", 0xE000_1000, RAM)
CYCLES = 2 + 5


def archive(path, cases, printed=b""):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for number, (level, chip, image) in enumerate(cases):
            dump = {
                "emulator_main_addr": FLASH + 8,
                "emulator_exit_addr": FLASH + 8 + 26,
                "configuration_name": repr({"BENCHMARK_OPT_LEVEL": level, "cache_enabled": False}),
                "mem_dump": [
                    {"symbol_name": "cyccnt", "addr": RAM, "content": struct.pack("<I", chip)},
                    {
                        "symbol_name": "stdout_content",
                        "addr": FLASH + len(IMAGE),
                        "content": printed,
                    },
                ],
            }
            for suffix, content in (("flash", image), ("dump", msgpack.packb(dump))):
                member = tarfile.TarInfo(f"a/{number}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    path.write_bytes(zstandard.compress(packed.getvalue()))


def test_errors_are_grouped_and_failures_are_kept_apart(tmp_path):
    broken = IMAGE[:8] + b"\xff\xde" + IMAGE[10:]
    cases = [
        ("-Os", CYCLES, IMAGE),
        ("-Os", 2 * CYCLES, IMAGE),
        ("-O3", 5, IMAGE),
        ("-O0", 1, IMAGE),
    ]
    archive(tmp_path / "a.tzst", [*cases, ("-O3", 9, broken)])
    result = cli("silicon", tmp_path, "--machine", "stm32f100", "--json").json
    assert [each["simulated"] for each in result["benchmarks"]] == [CYCLES] * 3
    found = [(each["level"], each["mean_error"], each["worst"]) for each in result["groups"]]
    assert found == [("-O3", pytest.approx(0.4), "a/2"), ("-Os", 0.25, "a/1")]
    assert "udf" in result["failures"]["a/4"]
    assert names(
        cli("silicon", tmp_path, "--machine", "stm32f100").out, "-50.0%...1 of a did not run"
    )


@pytest.mark.parametrize(("chip", "code"), [(b"passed in 100", 0), (b"failed in 100", 2)])
def test_what_is_printed_must_agree_but_for_its_own_cycle_count(tmp_path, chip, code):
    archive(tmp_path / "a.tzst", [("-Os", CYCLES, IMAGE + b"passed in 99\0")], chip)
    assert cli("silicon", tmp_path, "--machine", "stm32f100").code == code


def test_what_is_not_such_data_is_refused(tmp_path):
    assert ".tzst" in refusal("silicon", tmp_path, "--machine", "cc2650")
    (tmp_path / "a.tzst").write_bytes(b"version https://git-lfs")
    assert names(refusal("silicon", tmp_path, "--machine", "cc2650"), "a.tzst...not...archive")
    assert "cycle counter" in refusal("silicon", tmp_path)
