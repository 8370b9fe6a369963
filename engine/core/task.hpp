// A call in progress.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "isa/registers.hpp"

namespace coldcache {

struct Task {
    // Its pipeline's state, which is all zeros as a call begins.
    template <typename State>
    [[nodiscard]] State& state() const {
        static_assert(sizeof(State) <= sizeof pipeline && std::is_trivially_copyable_v<State>);
        return *reinterpret_cast<State*>(pipeline.data());
    }

    // Host code reaches the first 128 bytes with shorter instructions.
    uint32_t pc = 0; // with bit 0 set in Thumb state
    uint32_t last_branch = 0;
    Registers<uint32_t> cpu;
    uint8_t it = 0;           // ITSTATE
    uint32_t owed_cycles = 0; // of an exception's entry or return, before the next instruction
    alignas(8) mutable std::array<unsigned char, 320> pipeline{};
    // What a fast core has run ahead of `pc`, and not yet timed. The registers are ahead too.
    std::shared_ptr<void> backlog;
};

} // namespace coldcache
