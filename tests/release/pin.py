"""Pins a release, in the folder that is named after its commit.

Give that folder the input files, a commands.json and a baselines/checks.json. Then, in tests/, run
`python -m release.pin COMMIT` with the Python of a clean install of that commit. What it writes is
stored as it came, but for spacing and for the folders in paths.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from release.interface import fields, interface, write_executable
from release.shown import Manual

import coldcache


def pin(folder):
    (folder / "results").mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        work = shutil.copytree(folder, Path(scratch).resolve() / "release")
        write_executable(work)
        for name, arguments in _read(folder / "commands.json").items():
            text = _run(work, *arguments, "--json").replace(f"{work}/", "")
            text = text.replace(f"{Path(coldcache.__file__).parents[2]}/", "")
            compact = json.dumps(json.loads(text), separators=(",", ":"))
            (folder / f"results/{name}.json").write_text(compact + "\n")
        shutil.copy(work / "store.sqlite", folder)
        _run(work, "sweep", "study.toml", "--no-store", "--out", folder / "results/sweep.csv")
    for name, options in _read(folder / "baselines/checks.json").items():
        workloads = options.pop("workloads")
        flags = [f"--{option}={value}" for option, value in options.items()]
        update = ["--baseline", f"{name}.json", "--update-baseline"]
        _run(folder / "baselines", "check", *workloads, *flags, *update)
    keep_what_is_shown(folder, interface())


def keep_what_is_shown(folder, facts):
    """Writes interface.json, and fields.json with the fields of each result that are named."""
    manual, commands = Manual(folder.name), _read(folder / "commands.json")
    documents = {name: _read(folder / f"results/{name}.json") for name in commands}
    shown = sorted({fact for fact in facts if manual.shows(fact, documents)})
    (folder / "interface.json").write_text(json.dumps(shown, indent=0) + "\n")
    lines = []
    for name, (command, *_) in commands.items():
        keys = {path.rpartition("/")[2] for path in fields(documents[name])}
        lines.append(f'  "{name}": {json.dumps(sorted(keys & manual.field_names(command)))}')
    (folder / "fields.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _read(path):
    return json.loads(path.read_text())


def _run(folder, *arguments):
    command = [sys.executable, "-m", "coldcache", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode != 2, done.stderr
    return done.stdout


if __name__ == "__main__":
    pin(Path(__file__).resolve().parent / sys.argv[1])
