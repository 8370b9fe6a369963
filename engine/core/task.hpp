// A call in progress.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/registers.hpp"
#include "support/bits.hpp"
#include "timing/cost.hpp"

namespace coldcache {

// Results that the core has gone on without: those of loads that missed, and of multiplies that
// overlap. Unlike the scoreboard's, their times cannot be known from the code.
struct Outstanding {
    static constexpr uint8_t kMultiplier = kPc; // it takes that place, as the pc is never late

    std::array<uint64_t, kPc + 1> ready{};
    uint32_t loaded = 0; // a bit for each register that waits for memory
    uint64_t until = 0;  // from then on, none can stall an instruction
};

struct Task {
    // `hazard_cycles` is how long after `time` it can still stall an instruction.
    void expect(uint8_t number, uint64_t time, uint32_t hazard_cycles, bool is_loaded) {
        outstanding.ready[number] = time;
        outstanding.loaded = (outstanding.loaded & ~(1U << number)) | (is_loaded ? 1U : 0U)
                                                                          << number;
        outstanding.until = std::max(outstanding.until, time + hazard_cycles);
        settled_at = std::max(settled_at, outstanding.until);
    }

    Registers<uint32_t> cpu;
    Scoreboard ready{};
    uint64_t settled_at = 0; // from then on, no result so far can stall an instruction
    uint32_t pc = 0;
    uint32_t last_branch = 0;
    Outstanding outstanding;
};

} // namespace coldcache
