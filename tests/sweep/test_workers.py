"""Is the table the same on any number of cores, on Dask, and after something is killed?"""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

import coldcache

pytestmark = pytest.mark.slow

STUDY = """
a = "aes-compact"
b = "aes-ttable"
trials = 4
max_blocks = 8
pollute_data = "8k"
pollute_pattern = "random"

[grid]
switch_every = [2, 4, 8]
seed = { from = 1, to = 6 }
"""
POINTS = 18


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.toml"
    path.write_text(STUDY)
    return path


@pytest.fixture(scope="module")
def undisturbed(study):
    result = coldcache.sweep(study, store=False, jobs=1)
    assert not result.errors
    return result.table()


@pytest.fixture
def start(tmp_path):
    """Starts a Python module in `tmp_path`, and kills it when the test ends."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", *map(str, arguments)]
            log = stack.enter_context((tmp_path / "log").open("a"))
            process = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stored_points(store):
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(store)) as connection:
        return connection.execute("SELECT count(*) FROM points").fetchone()[0]


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_sweep_leaves_no_worker_and_resumes(study, undisturbed, start, tmp_path):
    store = tmp_path / "store.db"
    process = start("coldcache", "sweep", study, "--store", store, "--jobs", 2)
    wait_for(lambda: stored_points(store))
    workers = psutil.Process(process.pid).children()
    process.kill()
    wait_for(lambda: not any(map(is_running, workers)))

    resumed = coldcache.sweep(study, store=store, jobs=2)
    assert 0 < resumed.reused < POINTS
    assert resumed.table().equals(undisturbed)


def test_dask_survives_losing_a_worker_and_reports_losing_the_scheduler(
    study, undisturbed, start, tmp_path
):
    private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    contact = tmp_path / "scheduler.json"
    scheduler = start("dask", "scheduler", *private, "--port", 0, "--scheduler-file", contact)
    address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
    first, _ = (
        start("dask", "worker", address, *private, "--nthreads", 1, "--no-nanny") for _ in range(2)
    )
    wait_for(lambda: (tmp_path / "log").read_text().count("Registered to") == 2)

    def killing(process):
        return lambda label, done, total: done == 3 and process.kill()

    result = coldcache.sweep(study, store=False, scheduler=address, progress=killing(first))
    assert first.poll() is not None
    assert result.table().equals(undisturbed)

    with pytest.raises(coldcache.EngineError, match="Run the sweep again"):
        coldcache.sweep(study, store=False, scheduler=address, progress=killing(scheduler))
