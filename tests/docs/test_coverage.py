"""Does the manual mention everything that a user can name?"""

import re
from pathlib import Path

import pytest

import coldcache
from coldcache.experiments.options import Options

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {
    "api.md": coldcache.__all__,
    "commands.md": [f"--{name.replace('_', '-')}" for name in Options.__annotations__],
    "machines.md": [path.rpartition(".")[2] for path in coldcache.Machine.field_paths()],
}


@pytest.mark.parametrize("page", PAGES)
def test_each_name_is_on_its_page(page):
    code = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / page).read_text()))
    assert not set(PAGES[page]) - set(re.findall(r"[\w-]+", code))


def test_each_public_name_exists():
    assert all(callable(getattr(coldcache, name)) for name in coldcache.__all__)
