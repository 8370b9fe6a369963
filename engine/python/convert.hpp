// Reading the engine's configuration from the Python objects, which have already checked it.
#pragma once

#include <memory>

#include <pybind11/pybind11.h>

#include "plan/runner.hpp"

namespace coldcache {

// One cache of a Machine, by its field name.
CacheConfig read_cache(pybind11::handle machine, const char* name);

// From a Job.
std::unique_ptr<Program> read_program(pybind11::handle job, uint32_t switch_seed_step);

} // namespace coldcache
