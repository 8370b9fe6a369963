"""Does every example in the manual run, and print what the manual shows?"""

import shutil

import pytest
from manual import PAGES, ROOT, run_examples


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    for name in ("configs", "examples"):
        # A fresh clone has no built programs, so no example may count on one.
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.elf"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_page(page):
    run_examples(page.read_text(), str(page))


def test_blocks_build_on_each_other():
    page = """
```text title="data/numbers.txt"
one   1
two   2
```
```console
$ cat \\
    data/numbers.txt
one 1
...
t... 2
$ scripts/run run no-such-workload
error: ...
```
```python
from pathlib import Path
import pytest

pytestmark = pytest.mark.slow
```
```python
>>> Path("data/numbers.txt").read_text().split()
['one', ..., '2']
```
"""
    run_examples(page, "page")


@pytest.mark.parametrize(
    ("language", "block"),
    [
        ("console", "$ echo 123\n12"),
        ("console", "$ printf 'a\\nb\\n'\nb\na"),
        ("console", "$ false | cat"),
        ("console", "$ coldcache run no-such-workload"),
        ("console", "$ echo error: none\nerror: none"),
        ("console", "coldcache list"),
        ("python", "assert 1 == 2"),
        ("python", ">>> 1 + 1\n3"),
    ],
)
def test_a_wrong_example_fails(language, block):
    with pytest.raises(AssertionError):
        run_examples(f"```{language}\n{block}\n```", "page")
