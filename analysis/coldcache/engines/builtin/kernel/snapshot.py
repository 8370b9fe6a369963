"""A process as it was at a mark. Each trial may restore it, and `copy.deepcopy` is far slower."""

import io
import pickle
from pathlib import Path
from typing import cast

from coldcache.engines.builtin.kernel.host import Host
from coldcache.engines.builtin.kernel.process import Process

_SHARED = (bytes, Path, Host)  # what cannot change, and what no mark takes back


class _Saver(pickle.Pickler):
    shared: list[object]

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, _SHARED):
            return None
        self.shared.append(value)
        return len(self.shared) - 1


class _Loader(pickle.Unpickler):
    shared: list[object]

    def persistent_load(self, index: int) -> object:
        return self.shared[index]


class Snapshot:
    def __init__(self, process: Process) -> None:
        saver = _Saver(saved := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self._shared = saver.shared = []
        saver.dump(process)
        self._saved = saved.getvalue()

    def restore(self) -> Process:
        loader = _Loader(io.BytesIO(self._saved))
        loader.shared = self._shared
        return cast(Process, loader.load())
