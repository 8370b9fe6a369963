import pytest
from helpers import c_workload, cli

import coldcache

# Markup, mathtext, a shell's quotes, a missing glyph, and more than a phone's width.
AWKWARD_NAME = "<img src=x onerror=alert(1)> $_^$ it's 表" + "_long" * 8

BY_TABLE = """
const unsigned char box[1024] __attribute__((aligned(1024))) = {1, 2, 3};
void block(const unsigned char* key, const unsigned char* in, unsigned char* out) {
    out[0] = box[4 * (key[0] ^ in[0])] + box[4 * (key[1] ^ in[1])]; /* </code><script> */
}
"""
BY_LOGIC = """
void block(const unsigned* key, const unsigned* in, unsigned* out) {
    unsigned x = in[0];
    for (int i = 0; i < 64; i++) x = (x << 5 | x >> 27) + key[i & 3];
    out[0] = x;
}
"""


@pytest.fixture(scope="session")
def main_job(tmp_path_factory):
    """The default pair's JSON document and report, from fewer trials."""
    folder = tmp_path_factory.mktemp("main_job")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        outcome = cli("study", "--json", "--trials", 100, "--max-blocks", 8)
    assert outcome.code == 0, outcome.err
    return outcome.json, folder / "coldcache-report.html"


@pytest.fixture(scope="session")
def own_pair(tmp_path_factory):
    """Two workloads that are not AES: one that leaks through a table, and one that does not."""
    folder = tmp_path_factory.mktemp("own_pair")
    table = c_workload(folder, BY_TABLE, name="table.c", extra='description = "<b>bold</b>"')
    return table.rename(folder / f"{AWKWARD_NAME}.toml"), c_workload(
        folder, BY_LOGIC, name="logic.c"
    )


@pytest.fixture(scope="session")
def own_study(own_pair):
    options = {"machine": "arm920t", "os": "linux", "pollute_data": "3k", "preload": "box"}
    return coldcache.study(*own_pair, start="Flushed", trials=100, max_blocks=8, **options)
