"""Reads the manual's Markdown, and runs its examples.

In a `console` block, each `$ command` is run. The lines after it must be whole lines of its
output, in order and spacing aside; `...` stands for anything. The `python` blocks of a page share
their names, and one that starts with `>>>` is a doctest. A block with `title="NAME"` is saved
under that name. No other block is run.
"""

import contextlib
import doctest
import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt
from toolchains import LINUX_GCC, require

from coldcache.cli.app import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_VERDICT_CODES = {"leak": {1, 3}, "check": {1, 3}, "crosscheck": {1}}
_NEEDS_A_SHELL = re.compile(r"[|&;<>$`*]")


def parse(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


def inline_parts(page):
    return [part for token in parse(page.read_text()) for part in token.children or ()]


def run_examples(text, name):
    """Runs a page's blocks in order, in the current folder."""
    names = {"__name__": "__main__"}
    for block in parse(text):
        if block.type != "fence":
            continue
        language, line = block.info.partition(" ")[0], block.map[0] + 1
        if title := re.search(r'title="(.+?)"', block.info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block.content)
        elif language == "console":
            _run_session(block.content, f"{name}:{line}")
        elif language == "python":
            _run_python(block.content, names, name, line)


def _run_python(source, names, name, line):
    if not source.startswith(">>>"):
        exec(compile("\n" * line + source, name, "exec"), names)
        return
    test = doctest.DocTestParser().get_doctest(source, names, name, name, line)
    runner = doctest.DocTestRunner(
        False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = io.StringIO()
    assert not runner.run(test, out=report.write, clear_globs=False).failed, report.getvalue()
    names.update(test.globs)


def _run_session(session, place):
    before, *exchanges = re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.MULTILINE)
    assert not before, f"{place}: a console block starts with `$ `"
    for exchange in exchanges:
        command, *shown = exchange.splitlines()
        code, output = _run_command(command)
        context = f"{place}: `{command}` exited with {code} and printed:\n{output}"
        assert code in _expected_codes(command, shown), context
        missing = _first_missing(shown, output)
        assert missing is None, f"{context}\nwhich lacks, or has out of order:\n{missing}"


def _run_command(command):
    # scripts/run would install; tests/scripts shows that it passes its arguments on.
    command = re.sub(r"^scripts/run\s*(#.*)?$", "coldcache study", command)
    command = re.sub(r"^scripts/run\b", "coldcache", command)
    if command.startswith("coldcache ") and not _NEEDS_A_SHELL.search(command):
        return _run_in_process(shlex.split(command, comments=True)[1:])
    if command.startswith(LINUX_GCC):
        require(LINUX_GCC)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        env={**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.returncode, done.stdout


def _run_in_process(arguments):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        try:
            main(arguments)
        except SystemExit as stop:
            return stop.code or 0, output.getvalue()


def _expected_codes(command, shown):
    if any(line.startswith("error:") for line in shown):
        return {2}
    return {0}.union(*(_VERDICT_CODES.get(word, ()) for word in command.split()))


def _first_missing(shown, output):
    unread = (" ".join(line.split()) for line in output.splitlines())
    for line in shown:
        if line.strip() in ("", "..."):
            continue
        pieces = (re.escape(" ".join(piece.split())) for piece in line.split("..."))
        if not any(map(re.compile(".*".join(pieces)).fullmatch, unread)):
            return line
    return None
