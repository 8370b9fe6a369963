"""Does a study file mean the same however it is typed, and is a bad one refused at once?"""

import json

import numpy as np
import pytest
from helpers import refusal

from coldcache.sweep.grid import example_studies, load_study

PAIR = 'a = "aes-compact"\nb = "aes-ttable"\n'


def study_file(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.mark.parametrize(
    "text",
    [
        "key_bits = 256\n[grid]\ndcache.size = [1024, 2048, 4096]",
        'Key-Bits = "256"\n[Grid]\n"DCache.Size" = ["1k", "2 KiB", "0x1000"]',
        'key_bits = 256\n[grid.set.dcache]\nsize = { from = "1k", to = 5000, times = 2 }',
    ],
)
def test_spellings(tmp_path, text):
    points = list(load_study(study_file(tmp_path, PAIR + text), {}).points())
    assert [(point["key_bits"], point["dcache.size"]) for point in points] == [
        (256, 1024),
        (256, 2048),
        (256, 4096),
    ]


def test_paths_start_at_the_file_and_false_leaves_an_option_out(tmp_path):
    text = 'a = "aes-v1"\nb = "mine.toml"\n[grid]\nswitch_every = [false, 2]'
    first, second = load_study(study_file(tmp_path, text), {"seed": 7}).points()
    assert first == {"a": "aes-v1", "b": str(tmp_path / "mine.toml"), "seed": 7}
    assert second == first | {"switch_every": 2}


def test_a_mapping_takes_arrays_ranges_and_paths(tmp_path):
    grid = {"quantum": np.array([5, 6]), "seed": range(3), "minicache.locked": [False, True]}
    study = load_study({"a": "aes-v1", "b": tmp_path / "b.toml", "grid": grid}, {})
    assert len(study) == 12
    assert json.loads(json.dumps(study.to_dict()))["grid"]["minicache.locked"] == [False, True]


@pytest.mark.parametrize("name", example_studies())
def test_examples_load(name):
    assert len(load_study(name, {})) > 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\ndcache.sise = [1]", "Did you mean 'dcache.size'?"),
        ("[grid]\nquantum = []", "has no values"),
        ('[grid]\ndcache.size = ["1k", 1024]', "same value twice"),
        ("[grid]\nquantum = [1.5]", "valid integer"),
        ("[grid]\nquantum = {from = 1, to = 9, step = 0}", "write a range"),
        ("key_bits = [128, 256]\n[grid]\nquantum = [1]", "under [grid]"),
        ("quantum = 5\n[grid]\nquantum = [1]", "cannot also be fixed"),
        ("format = 2\n[grid]\nquantum = [1]", "has format 2"),
        ("[grid]\nmemory.line_fill_cycles = [nan]", "finite number"),
        ("quantum = 5", "there is no [grid]"),
        ('machine = "sa1100"\n[grid]\nquantum = [9000]', "Did you mean 'sa1110'?"),
        ('os = "linux"\n[grid]\nkey_bits = [128]', "Every point failed"),
        (
            "[grid]\nseed = {from = 1, to = 1000000000000}\nkey_bits = [128, 256]",
            "limit of 1,000,000",
        ),
    ],
)
def test_refusals(tmp_path, text, message):
    assert message in refusal("sweep", study_file(tmp_path, PAIR + text), "--no-store")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "table.xlsx"), ".csv or .parquet"),
        (("--out", "missing/table.csv"), "does not exist"),
        (("--plot", "a.png", "--plot-value", "crosing"), "Did you mean 'crossing'?"),
        (("--plot-kind", "map"), "need --plot"),
        (("--store", "s.db", "--no-store"), "contradict"),
        (("--op", "decrypt"), "op is in the grid"),
    ],
)
def test_bad_options_are_refused_before_the_work(options, message):
    assert message in refusal("sweep", "pollution", *options)
