// What a core offers, and what an encoding needs.
#pragma once

#include <array>
#include <cstdint>

#include "support/bits.hpp"

namespace coldcache {

// machine/core.py says which of these each architecture has. No core has those from Neon on.
enum class Needs : uint8_t {
    Armv4,
    Armv4t, // Thumb
    Armv5,
    Armv5te, // in ARM state, which M-profile cores lack
    Armv6,
    Thumb2, // and what ARM state gained with it
    Dsp,
    Divide,
    AProfile,
    MProfile,
    Float,
    Double,
    FusedFloat,
    AesInstructions,
    Neon,
    Coprocessor,
    Interrupts,
};

// In machine/core.py, and as the causes of faults. What lacks only ARMv4 is undefined everywhere.
inline constexpr std::array kNeedNames = {
    "undefined",   "armv4t", "armv5",     "armv5te",     "armv6",     "thumb2",
    "dsp",         "divide", "a-profile", "m-profile",   "float",     "double",
    "fused-float", "aes",    "neon",      "coprocessor", "interrupts"};

struct Features {
    [[nodiscard]] bool offers(Needs needs) const {
        return bit(offered, static_cast<unsigned>(needs));
    }

    // A pc has bit 0 set in Thumb state.
    [[nodiscard]] bool can_run_at(uint32_t pc) const {
        return bit(pc, 0) ? offers(Needs::Armv4t) : pc % 4 == 0 && !offers(Needs::MProfile);
    }

    uint32_t offered = 1; // a bit for each of Needs
    uint8_t stored_pc_offset = 8;
    uint8_t doubleword_alignment = 4;
    uint8_t priority_bits = 8;
};

} // namespace coldcache
