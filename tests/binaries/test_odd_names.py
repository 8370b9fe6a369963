"""Do a user's symbol and file names stay text in whatever a command writes?"""

import csv
import shlex
from xml.etree import ElementTree

import pytest
from helpers import assembly_workload, cli

# Markup for Rich, HTML and mathtext, a spreadsheet formula and a terminal escape.
TABLE = "[red]<b>$x^$\x1b[2J"
FILE = "=1+1 [red]<i>&$y^$ é"
FEW = ("--trials", 100)


@pytest.fixture
def workload(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "ldr r3, =1f\n ldrb r0, [r0]\n ldrb r0, [r3, r0]"
    data = f'.space 4\n1:\n"{TABLE}": .fill 256, 1, 9'
    return assembly_workload(tmp_path, body, data=data, name=f"{FILE}.s").name


@pytest.mark.parametrize("command", [("run",), ("leak", *FEW), ("harden", *FEW)])
def test_the_terminal(workload, command):
    outcome = cli(*command, workload)
    assert FILE in outcome.out and TABLE.replace("\x1b", "\\x1b") in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


def test_a_witness_can_be_pasted_into_a_shell(workload):
    lines = cli("leak", workload, *FEW, "--observer", "address").out.splitlines()
    commands = [shlex.split(line) for line in lines if line.strip().startswith("coldcache run")]
    assert [command[2] for command in commands] == [workload, workload]


@pytest.mark.parametrize("command", [("leak",), ("compare", "aes-compact", "--no-leak")])
def test_plots(workload, command):
    cli(*command, workload, *FEW, "--plot", "plot.svg")
    assert ElementTree.parse("plot.svg").getroot().tag.endswith("svg")


def test_csv(workload, tmp_path):
    study = f'b = "aes-compact"\n[grid]\na = ["{workload}"]\n'
    (tmp_path / "study.toml").write_text(study, encoding="utf-8")
    cli("sweep", "study.toml", "--trials", 2, "--max-blocks", 2, "--no-store", "--out", "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert row["a"] == f"'{workload}"
