"""Letting a user's script change the system, and making its changes do what they say."""

from __future__ import annotations

import runpy
import sys
from pathlib import Path
from typing import Any

from faults import SetupFault
from machine_file import CACHES
from system import caches_of, has_its_first_mshrs, has_prefetcher

# What a new cache takes from the one that it replaces, unless the script says otherwise.
_INHERITED = ("addr_ranges", "is_read_only")


class ScriptFault(SetupFault):
    label = "script fault"


def customise(system: Any, script: str) -> None:
    sys.path.append(str(Path(script).parent))
    function = runpy.run_path(script).get("customise")
    if not callable(function):
        raise ScriptFault(f"{script} defines no function customise(system)")
    before = {name: getattr(system, name) for name in CACHES if hasattr(system, name)}
    line_bytes = int(system.cache_line_size)
    if function(system) not in (None, system):
        raise ScriptFault(f"customise in {script} must change the system that it is given")
    if (wanted := int(system.cache_line_size)) != line_bytes:  # the layout and views rest on it
        raise ScriptFault(f"{script} changes the line size. Use --set line_bytes={wanted} for that")
    for name, old in before.items():
        if (new := getattr(system, name, None)) is None:
            raise ScriptFault(f"{script} removes {name}. Use --set {name}.size=0 for that")
        if new is not old:
            _replace(old, new)
    for name, cache in caches_of(system).items():
        if cache.type == "NoncoherentCache":
            raise ScriptFault(f"{name} must be a Cache, as gem5 snoops it to serve the driver")
        least = int(cache.demand_mshr_reserve) + 2
        if has_prefetcher(cache) and int(cache.mshrs) < least and not has_its_first_mshrs(cache):
            raise ScriptFault(f"the prefetcher of {name} would never fire. Give it {least} mshrs")


def _replace(old: Any, new: Any) -> None:
    for name in _INHERITED:
        if name not in new._values.local:
            setattr(new, name, getattr(old, name))
    for name in ("cpu_side", "mem_side"):
        was, now = getattr(old, name), getattr(new, name)
        if (peer := was.peer).peer is not was:  # the script has moved it
            continue
        peer.peer = None
        if now.peer is None:
            now.connect(peer)
        elif peer.index >= 0:  # the script has given it another of the bus's ports
            ports = getattr(peer.simobj, peer.name).elements
            ports.remove(peer)
            for index, port in enumerate(ports):
                port.index = index
