// Which registers an instruction reads and writes. No operation branches on a value, so one run on
// any values shows them all, and the lists cannot disagree with the meaning.
#pragma once

#include "isa/operations.hpp"

namespace coldcache {

// It is both the cpu and the bus.
struct DependenceFinder {
    using Value = uint32_t;

    Value get(uint8_t number) {
        reads |= number == kNoRegister ? 0 : 1U << number;
        return 0;
    }
    void set(uint8_t number, Value /*value*/) { writes |= 1U << number; }

    // clang-format off
    template <typename... Any> static Value load(Any... /*ignored*/) { return 0; }
    template <typename... Any> static void store(Any... /*ignored*/) {}
    // clang-format on
    static void preload(Value /*address*/) {}
    static void require_alignment(Value /*address*/, uint32_t /*bytes*/) {}
    static void refuse(const char* /*cause*/) {}

    uint32_t reads = 0;
    uint32_t writes = 0;
};

inline void find_dependences(Instruction& in) {
    DependenceFinder condition;
    DependenceFinder operation;
    condition_holds(in.condition, condition);
    AnyOperation::execute(in, operation, operation);
    in.tests = condition.reads;
    in.reads = operation.reads;
    in.writes = operation.writes;
}

} // namespace coldcache
