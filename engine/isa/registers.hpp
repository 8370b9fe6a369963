// The state that a user-mode program can see.
#pragma once

#include <array>
#include <cstdint>

#include "isa/instruction.hpp"
#include "support/bits.hpp"

namespace coldcache {

struct Registers {
    // r[kPc] is the address of the executing instruction plus 8, until a branch sets its target.
    std::array<uint32_t, kNoRegister + 1> r{};
    uint32_t nzcv = 0;
    bool has_saturated = false; // the Q flag

    [[nodiscard]] bool carry() const { return bit(nzcv, 1); }
    [[nodiscard]] bool overflow() const { return bit(nzcv, 0); }

    void set_flags(bool negative, bool zero, bool carry, bool overflow) {
        nzcv = (negative ? 8U : 0U) | (zero ? 4U : 0U) | (carry ? 2U : 0U) | (overflow ? 1U : 0U);
    }
};

} // namespace coldcache
