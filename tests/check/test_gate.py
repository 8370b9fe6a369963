"""Do only new findings fail, whatever else has moved?"""

import json

import pytest
from helpers import call_workload, cli, names, refusal

OLD = "int f(const uint8_t* key) {\n    int sum = table[key[0]];\n    return sum;\n}\n"
NEW = OLD.replace("return sum", "return sum + table[key[1]]")
CALLS = """buffers = { key = 2 }
[calls.f]
secret = ["key"]
call = "f(key)"
[calls.safe]
secret = ["key"]
call = "safe(key)"
"""


def write(folder, source, name="calls"):
    folder.mkdir(exist_ok=True)
    shared = "volatile uint8_t table[256];\nint safe(const uint8_t* key) { return *key + 1; }\n"
    return call_workload(folder, shared + source, CALLS, name=name)


@pytest.fixture
def baseline(tmp_path):
    path = tmp_path / "baseline.json"
    workload = write(tmp_path, OLD)
    assert cli("check", workload).code == 1
    assert cli("check", workload, "--baseline", path, "--update-baseline").code == 0
    return path


def test_a_known_finding_survives_moved_lines_another_folder_and_a_rebuild(tmp_path, baseline):
    moved = "\n\nint other(void) { return 3; }\n" + OLD.replace("key[0]];", "key[ 0 ]]; // why")
    workload = write(tmp_path / "elsewhere", moved)
    outcome = cli("check", workload, "--baseline", baseline, "--cflags=-O0", "--json")
    assert (outcome.code, outcome.json["verdict"]) == (0, "leak")
    calls = {call["call"]: [f["known"] for f in call["findings"]] for call in outcome.json["calls"]}
    assert calls == {"f": [True], "safe": []}


def test_a_second_lookup_in_the_same_function_is_new(tmp_path, baseline):
    sarif, before = tmp_path / "out.sarif", baseline.read_bytes()
    assert cli("check", write(tmp_path, NEW), "--baseline", baseline, "--sarif", sarif).code == 1
    results = json.loads(sarif.read_text())["runs"][0]["results"]
    lines = [each["locations"][0]["physicalLocation"]["region"]["startLine"] for each in results]
    assert lines == [6, 7]
    assert [each["baselineState"] for each in results] == ["unchanged", "new"]
    assert baseline.read_bytes() == before


def test_an_update_keeps_other_workloads_and_drops_what_was_fixed(tmp_path, baseline):
    def workloads():
        return [each["workload"] for each in json.loads(baseline.read_text())["findings"]]

    update = ("--baseline", baseline, "--update-baseline")
    cli("check", write(tmp_path, OLD, "second"), *update)
    assert sorted(workloads()) == ["calls", "second"]
    both = (write(tmp_path, OLD.replace("table[key[0]]", "key[0]")), tmp_path / "second.toml")
    outcome = cli("check", *both, "--baseline", baseline)
    assert outcome.code == 0 and "are gone" in outcome.err
    cli("check", both[0], *update)
    assert workloads() == ["second"]


def test_a_baseline_as_windows_saves_it(tmp_path, baseline):
    baseline.write_text(baseline.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert cli("check", tmp_path / "calls.toml", "--baseline", baseline).code == 0


@pytest.mark.parametrize("text", ["[]", "{", '{"format": 9, "findings": []}', '{"findings": [1]}'])
def test_another_file_is_refused_and_kept(tmp_path, text):
    (path := tmp_path / "other.json").write_text(text)
    message = refusal("check", write(tmp_path, OLD), "--baseline", path, "--update-baseline")
    assert names(message, "other.json...baseline") and path.read_text() == text
