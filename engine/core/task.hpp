// A call in progress.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/cortex_m_state.hpp"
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

    // Host code reaches the first 128 bytes with shorter instructions.
    uint32_t pc = 0; // with bit 0 set in Thumb state
    uint32_t last_branch = 0;
    uint64_t settled_at = 0; // from then on, no result so far can stall an instruction
    Registers<uint32_t> cpu;
    uint8_t it = 0; // ITSTATE
    Scoreboard ready{};
    Outstanding outstanding;
    CortexMState cortex_m;
    uint32_t owed_cycles = 0; // of an exception's entry or return, before the next instruction
};

} // namespace coldcache
