// Why a run stopped early.
#pragma once

#include <cstdint>
#include <exception>

namespace coldcache {

// One of the names that engines/builtin/faults.py explains.
using Cause = const char*;

struct Fault : std::exception {
    explicit Fault(Cause cause, uint32_t address = 0) : cause(cause), address(address) {}

    Cause cause;
    uint32_t address;         // that was accessed, if any
    uint32_t pc = 0;          // the core fills in this and the rest
    uint32_t last_branch = 0; // 0 if there was none
    uint32_t stack_pointer = 0;
    uint32_t space = 0; // see core/hardware.hpp
};

} // namespace coldcache
