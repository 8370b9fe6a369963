"""Builds the engine and finds the packages. Everything else is in setup.cfg."""

import os
from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import find_namespace_packages, setup

ParallelCompile().install()

# Setting CXXFLAGS drops Python's own optimisation level, so name one unless it does.
OPTIMISE = [] if "-O" in os.environ.get("CXXFLAGS", "") else ["-O2"]
DATA = find_namespace_packages(include=["configs*", "workloads*"])

setup(
    packages=[*find_namespace_packages("analysis"), *(f"coldcache.{name}" for name in DATA)],
    ext_modules=[
        Pybind11Extension(
            "coldcache.engines._native",
            sorted(str(path) for path in Path("engine").rglob("*.cpp")),
            depends=sorted(str(path) for path in Path("engine").rglob("*.hpp")),
            include_dirs=["engine"],
            cxx_std=17,
            extra_compile_args=OPTIMISE,
        )
    ],
)
