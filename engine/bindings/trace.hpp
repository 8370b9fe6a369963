// The bindings for replaying a trace, and for a miss curve.
#pragma once

#include <pybind11/pybind11.h>

namespace coldcache::trace {

void bind(pybind11::module_& module);

} // namespace coldcache::trace
