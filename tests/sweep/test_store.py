"""Is a stored point reused exactly when nothing that affects it has changed?"""

import sqlite3
from contextlib import closing

import pytest
from helpers import assembly_workload
from toolchains import program

import coldcache
from coldcache.sweep import point


@pytest.fixture
def run(tmp_path):
    (tmp_path / "machine.toml").write_text('extends = "sa1110"')
    study = {
        "a": str(assembly_workload(tmp_path, ".rept 20; nop; .endr", name="a.S")),
        "b": str(assembly_workload(tmp_path, "nop", name="b.S")),
        "machine": str(tmp_path / "machine.toml"),
        "trials": 2,
    }

    def run(fills=(20, 40), **options):
        grid = {"grid": {"memory.line_fill_cycles": fills}}
        return coldcache.sweep(study | grid, store=tmp_path / "store.db", jobs=1, **options)

    return run


def test_points_are_shared_between_grids(run):
    first, again, wider = run(), run(), run([10, 20, 40])
    assert (first.reused, again.reused, wider.reused) == (0, 2, 2)
    assert again.table().equals(first.table())
    assert again.versions == first.versions


@pytest.mark.parametrize("change", [{"seed": 1}, {"trials": 3}, {"start": "warm"}])
def test_a_changed_setting_is_not_served_stale(run, change):
    run()
    assert run(**change).reused == 0


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("b.S", "nop", "nop; nop"),
        ("b.toml", "block_bytes = 16", "block_bytes = 32"),
        ("machine.toml", "sa1110", "arm920t"),
    ],
)
def test_a_changed_file_is_not_served_stale(run, tmp_path, name, old, new):
    before = run()
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    after = run()
    assert (after.reused, after.errors) == (0, [])
    assert after.table()["b_block_cycles"][0] != before.table()["b_block_cycles"][0]


def test_a_source_edited_in_mid_sweep_is_not_stored_under_the_old_key(run, tmp_path):
    source = (tmp_path / "b.S").read_text()

    def edit(label, done, total):
        if done == 1:
            (tmp_path / "b.S").write_text(source.replace("nop", "nop; nop"))

    assert list(run(progress=edit).table()["b_block_cycles"]) == [3, 3]
    assert list(run().table()["b_block_cycles"]) == [4, 4]
    (tmp_path / "b.S").write_text(source)
    assert list(run().table()["b_block_cycles"]) == [3, 3]


def edit_machine_after(points, path):
    return lambda label, done, total: done == points and path.write_text('extends = "arm920t"')


def test_a_machine_edited_before_a_worker_reads_it_fails_the_points(run, tmp_path):
    point._scope.cache_clear()
    errors = run(progress=edit_machine_after(0, tmp_path / "machine.toml")).errors
    assert ["when the sweep began" in error for error in errors] == [True] * 2


def test_a_machine_edited_in_mid_sweep_is_not_stored_under_the_old_key(run, tmp_path):
    edited = run(progress=edit_machine_after(1, tmp_path / "machine.toml"))
    assert list(edited.table()["b_block_cycles"]) == [3, 3]  # the SA-1110's return takes two
    assert list(run().table()["b_block_cycles"]) == [4, 4]


def test_a_row_from_another_engine_is_neither_served_nor_stored(run, monkeypatch):
    with monkeypatch.context() as on_the_worker:
        on_the_worker.setattr(point, "engine_digest", lambda _: "another build")
        assert ["engine on this worker differs" in error for error in run().errors] == [True] * 2
    assert run().reused == 0


@pytest.mark.parametrize(
    "damage",
    [
        *(f"json_remove(row, '$.{name}')" for name in ("crossing", "status", "notes", "versions")),
        "json_set(row, '$.b_block_cycles', 'many')",
        *("'{}'", "'[1]'", "substr(row, 1, 20)"),
    ],
)
@pytest.mark.slow
def test_a_row_that_is_not_whole_is_computed_again(run, tmp_path, damage):
    first = run()
    with closing(sqlite3.connect(tmp_path / "store.db")) as connection, connection:
        connection.execute(f"UPDATE points SET row = {damage} WHERE rowid = 1")
    again = run()
    assert again.reused == 1 and again.table().equals(first.table())
    assert run().reused == 2


@pytest.mark.parametrize(
    ("pragma", "message"), [("user_version = 2", "has format 2"), ("application_id = 1", "another")]
)
def test_a_newer_or_foreign_store_is_refused(run, tmp_path, pragma, message):
    run()
    with closing(sqlite3.connect(tmp_path / "store.db")) as connection:
        connection.execute(f"PRAGMA {pragma}")
    with pytest.raises(coldcache.InputError, match=message):
        run()


def test_a_file_that_is_no_store_is_left_alone(run, tmp_path):
    (tmp_path / "store.db").write_text("my notes")
    with pytest.raises(coldcache.InputError, match="not a database"):
        run()
    assert (tmp_path / "store.db").read_text() == "my notes"


def test_a_guest_runs_in_the_folder_of_the_study_wherever_the_sweep_does(tmp_path, monkeypatch):
    source = '#include <stdio.h>\nint main(int n, char **v) { return getc(fopen(v[1], "r")); }'
    elf = program(tmp_path, source)
    for name in "AB":  # the two studies have the same settings, but for where they are
        (folder := tmp_path / "studies" / name).mkdir(parents=True)
        (folder / "letter").write_text(name)
        (folder / "s.toml").write_text(
            f'analysis = "profile"\nworkload = "{elf}"\nread = "{folder.parent}"\n'
            'arguments = ["letter"]\n[grid]\nmachine = ["xscale"]'
        )
    found = []
    for here, study in [("B", "../A/s.toml"), ("A", "s.toml"), ("A", "../B/s.toml")]:
        monkeypatch.chdir(tmp_path / "studies" / here)
        result = coldcache.sweep(study, store=tmp_path / "store.db")
        found.append((chr(result.table()["exit_status"][0]), result.reused))
    assert found == [("A", 0), ("A", 1), ("B", 0)]
    (tmp_path / "studies" / "empty").mkdir()  # which a guest could list
    assert coldcache.sweep("s.toml", store=tmp_path / "store.db").reused == 0
