"""When gem5 is missing or fails, is the cause clear, and is no process left behind?

Shell scripts stand in for broken gem5 builds here. They check no result.
"""

import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import assembly_workload, refusal

RUN = ("run", "aes-compact", "--engine", "gem5")


def stand_in(folder, script):
    path = folder / "gem5 é.opt"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def living(session):
    listing = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    assert rows
    return sum(group == str(session) and not state.startswith("Z") for group, state in rows)


def test_no_gem5(monkeypatch, tmp_path):
    monkeypatch.delenv("GEM5", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    for arguments in (RUN, ["crosscheck"]):
        assert "No gem5 was found" in refusal(*arguments)


def test_a_wrong_path_is_not_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("GEM5", str(tmp_path / "absent"))
    assert f"$GEM5 names '{tmp_path}/absent', which does not exist" in refusal(*RUN)
    assert "--gem5 names" in refusal(*RUN, "--gem5", "")
    assert "not an executable" in refusal(*RUN, "--gem5", tmp_path)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo \"ImportError: cannot import name 'ArmMinorCPU'\" >&2; exit 1", "without ARM"),
        ("kill -SEGV $$", "crashed with signal 11"),
        ("exit 3", "exit code 3"),
        ("exit 0", "0 of 1 trials"),
    ],
)
def test_a_failure_gives_its_cause_and_the_end_of_the_log(tmp_path, monkeypatch, script, cause):
    monkeypatch.chdir(tmp_path)
    path = stand_in(tmp_path, f"echo first; seq 100; printf 'last \\377\\n'; {script}")
    message = refusal(*RUN, "--gem5", f"./{path.name}")
    assert cause in message
    assert "last" in message
    assert "first" not in message


def test_a_config_error_is_quoted_from_before_its_traceback(tmp_path):
    about = """echo '{"version": "99.0.0.0"}' > about.json"""
    script = f"{about}; echo 'AttributeError: Class LocalBP has no parameter btb'; seq 40; exit 1"
    message = refusal(*RUN, "--gem5", stand_in(tmp_path, script))
    assert "has no parameter btb" in message
    assert "tested with gem5 99.0.0.0" in message


def test_a_file_that_is_no_program(tmp_path):
    path = stand_in(tmp_path, "")
    path.write_bytes(b"\x7fELF")
    assert "did not start" in refusal(*RUN, "--gem5", path)


def test_a_time_out_ends_every_process(tmp_path):
    path = stand_in(tmp_path, f"echo $$ > '{tmp_path}/pid'; echo working; sleep 600 & sleep 600")
    message = refusal(*RUN, "--gem5", path, "--timeout", 1)

    assert "timed out after 1 s" in message
    assert "working" in message
    eventually(lambda: not living(int((tmp_path / "pid").read_text())))


@pytest.mark.slow
def test_gem5_ends_when_coldcache_is_killed(gem5, tmp_path):
    wrapper = stand_in(
        tmp_path,
        f"echo $$ > '{tmp_path}/new'; mv '{tmp_path}/new' '{tmp_path}/pid'; exec '{gem5}' \"$@\"",
    )
    endless = [assembly_workload(tmp_path, "1: b 1b"), "--max-instructions", str(1 << 50)]
    command = [
        sys.executable,
        "-m",
        "coldcache",
        "run",
        *endless,
        "--engine=gem5",
        "--gem5",
        wrapper,
    ]
    with subprocess.Popen(command, env={**os.environ, "TMPDIR": str(tmp_path)}) as coldcache:
        try:
            eventually((tmp_path / "pid").exists)
            session = int((tmp_path / "pid").read_text())
            eventually(lambda: list(tmp_path.glob("coldcache-gem5-*/job/0/log")))
            assert living(session) == 3  # gem5, and the forks that run the job and the trial
        finally:
            coldcache.send_signal(signal.SIGKILL)
    eventually(lambda: not living(session))
