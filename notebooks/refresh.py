"""Runs notebooks from a clean kernel and saves their outputs: those named, or else all."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parent


def execute(notebook, folder=FOLDER):
    """Without times, a notebook whose results are the same is the same file."""
    client = NotebookClient(notebook, record_timing=False, coalesce_streams=True)
    client.execute(cwd=folder)
    notebook.metadata.language_info = {"name": "python"}
    return notebook


if __name__ == "__main__":
    for path in sys.argv[1:] or sorted(FOLDER.glob("*.ipynb")):
        print(Path(path).name, flush=True)
        nbformat.write(execute(nbformat.read(path, as_version=4)), path)
