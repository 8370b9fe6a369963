// One call in progress. A polluter is another task on the same hardware.
#pragma once

#include <cstdint>

#include "isa/registers.hpp"
#include "timing/cost.hpp"

namespace coldcache {

struct Task {
    static constexpr uint32_t kReturnAddress = 0xFFFFDEA0; // nothing is mapped there

    [[nodiscard]] bool has_returned() const { return pc == kReturnAddress; }

    Registers<uint32_t> cpu;
    Scoreboard ready{};
    uint64_t settled_at = 0; // from then on, no result so far can stall an instruction
    uint32_t pc = 0;
    uint32_t last_branch = 0;
};

} // namespace coldcache
