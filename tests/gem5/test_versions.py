"""Does the config take the form that each gem5 needs?

Classes stand in for gem5's here, with the parameters that its source and pull requests 2477 and
2650 give them. They check no result.
"""

import runpy
import sys
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock

import pytest

import coldcache
from coldcache.engines.gem5.limits import TESTED_VERSIONS, version_notes
from coldcache.engines.gem5.process import CONFIGS


class Part:
    parameters = ()

    def __init__(self, **given):
        assert set(given) <= set(self.parameters)
        vars(self).update(given)


@pytest.fixture(params=["24.1", "25.1"])
def version(request, monkeypatch):
    is_new = request.param == "25.1"
    shared = ("btb", "indirectBranchPred", "instShiftAmt", *["conditionalBranchPred"] * is_new)
    classes = ["IntAlu", "IntMult", "MemRead", "MemWrite", "FloatMemRead", "FloatMemWrite"]
    classes += ["InstPrefetch", "System" if is_new else "IprAccess"]
    objects = MagicMock(Process=Part, OpClass=SimpleNamespace(vals=classes))
    objects.BranchPredictor = type("BranchPredictor", (Part,), {"parameters": shared})
    objects.LocalBP = type("LocalBP", (Part if is_new else objects.BranchPredictor,), {})
    objects.minorMakeOpClassSet = lambda names: [classes.index(name) for name in names]
    objects.ArmMinorCPU = SimpleNamespace
    monkeypatch.syspath_prepend(CONFIGS)
    core = ModuleType("core")
    for name, module in (("m5", MagicMock()), ("m5.objects", objects), ("core", core)):
        monkeypatch.setitem(sys.modules, name, module)
    vars(core).update(runpy.run_path(str(CONFIGS / "core.py")))
    return request.param


def test_the_predictor_and_the_operation_classes(version):
    cpu = sys.modules["core"].make_cpu("minor", coldcache.load_machine().core.model_dump(), 32)
    direction = cpu.branchPred.conditionalBranchPred if version == "25.1" else cpu.branchPred
    assert type(direction).__name__ == "LocalBP" and cpu.branchPred.btb


def test_the_walker_ports(version):
    mmu = MagicMock(spec=["walker" if version == "25.1" else "connectWalkerPorts"])
    runpy.run_path(str(CONFIGS / "system.py"))["_connect_walkers"](mmu, "bus")
    if version == "25.1":
        assert mmu.walker.port == "bus"
    else:
        mmu.connectWalkerPorts.assert_called_once_with("bus", "bus")


def test_only_an_untested_version_gets_a_note():
    assert not any(map(version_notes, TESTED_VERSIONS))
    assert "26.0.0.0" in version_notes("26.0.0.0")[0]
