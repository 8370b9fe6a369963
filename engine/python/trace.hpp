#pragma once

#include <pybind11/pybind11.h>

namespace coldcache {

// Adds trace replay to the Python module.
void bind_trace(pybind11::module_& module);

} // namespace coldcache
