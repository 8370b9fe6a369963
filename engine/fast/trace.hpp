// What a Cortex-M's timing needs to know of a run, beyond the code: a list of the times that an
// instruction did other than run on, in its least time, with its data in RAM.
#pragma once

#include <cstdint>

#include "core/cortex_m_state.hpp"

namespace coldcache {

struct TraceEntry {
    // The low bits of `detail`, which is odd for a jump: then all of it is the target.
    enum Kind : uint8_t { kSkip = 0, kSteps = 2, kAccess = 4, kStop = 6 };

    static constexpr uint32_t steps(uint32_t count) { return count << 3 | kSteps; }

    // `earlier` counts the instruction's accesses before this one.
    static constexpr uint32_t access(uint32_t earlier, Place place) {
        return earlier << 6 | static_cast<uint32_t>(place) << 3 | kAccess;
    }

    [[nodiscard]] bool is(Kind kind) const { return detail % 8 == kind; }
    [[nodiscard]] uint32_t steps() const { return is(kSteps) ? detail >> 3 : 0; }
    [[nodiscard]] uint32_t earlier() const { return detail >> 6; }
    [[nodiscard]] Place place() const { return static_cast<Place>(bits(detail, 5, 3)); }

    // All that decides the time, apart from the flash's answers.
    [[nodiscard]] uint64_t key() const { return uint64_t{detail} << 32 | pc; }

    uint32_t pc; // of the instruction. A stop's has not run yet
    uint32_t detail;
    uint32_t address; // of an access
};

} // namespace coldcache
