"""Builds the engine and finds the packages. Everything else is in setup.cfg."""

from pathlib import Path

from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import find_packages, setup

ParallelCompile().install()

setup(
    packages=[*find_packages("analysis"), "coldcache.configs", "coldcache.workloads"],
    ext_modules=[
        Pybind11Extension(
            "coldcache.engines._native",
            sorted(str(path) for path in Path("engine").rglob("*.cpp")),
            depends=sorted(str(path) for path in Path("engine").rglob("*.hpp")),
            include_dirs=["engine"],
            cxx_std=17,
            extra_compile_args=["-O2"],
        )
    ],
)
