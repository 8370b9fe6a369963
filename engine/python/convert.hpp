// Reading the engine's configuration from the Python objects, which have already checked it.
#pragma once

#include <memory>

#include <pybind11/pybind11.h>

#include "plan/runner.hpp"

namespace coldcache {

// These are from the classes of those names in engines/.
LevelConfig read_level(pybind11::handle level);
std::unique_ptr<Job> read_job(pybind11::handle job, pybind11::handle hierarchy, Method method);

} // namespace coldcache
