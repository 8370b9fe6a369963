// The cycles that an instruction takes beyond its cost, because of its operands.
#pragma once

#include "timing/cost.hpp"

namespace coldcache {

// A multiplier that ends early when rs is narrow.
template <typename Value>
Value steps_by_width(const Value& rs, bool is_signed, const CoreTiming& timing) {
    const Value magnitude = is_signed ? rs ^ shift_right_signed(rs, 31U) : rs;
    Value steps = static_cast<uint32_t>(timing.multiply_step_bits.size());
    for (const uint32_t width : timing.multiply_step_bits) {
        steps = steps - is_zero(shift_right(magnitude, width - 1));
    }
    return steps;
}

// The Cortex-M3's long multiplies, which skip halves that are zero. These figures and the
// divider's were measured by the CMEmu project (Matraszek and others, University of Warsaw).
inline uint32_t steps_by_halves(const Instruction& in, uint32_t first, uint32_t second) {
    enum Halves : uint8_t { kNone, kLow, kHigh, kBoth };
    using Table = std::array<std::array<uint8_t, 4>, 4>;
    constexpr Table kProduct = {{{0, 0, 0, 0}, {0, 0, 1, 1}, {0, 1, 0, 1}, {0, 1, 1, 2}}};
    constexpr Table kSum = {{{0, 0, 0, 0}, {0, 0, 2, 2}, {0, 2, 2, 3}, {0, 2, 3, 4}}};
    const auto halves = [](uint32_t word) { return (word > 0xFFFF ? 2 : 0) + (word << 16 != 0); };
    const int a = halves(first);
    const int b = halves(second);
    uint32_t negative = a == kLow ? second : 0;
    if (a >= kHigh && b == kHigh) {
        negative = first | second;
    }
    return (in.accumulates ? kSum : kProduct).at(a).at(b) + (in.is_signed ? negative >> 31 : 0);
}

// The divider of the Cortex-M3 and M4 finds four bits of the quotient in a cycle.
inline uint32_t steps_of_division(const Instruction& in, uint32_t dividend, uint32_t divisor) {
    if (dividend == 0 || divisor == 0) {
        return 0;
    }
    const auto size = [&in](uint32_t word) { return in.is_signed && bit(word, 31) ? -word : word; };
    int gap = static_cast<int>(highest_one(size(dividend)) - highest_one(size(divisor)));
    if (in.is_signed && bit(divisor, 31)) {
        gap += (count_ones(-divisor) == 1 ? 1 : 0) - (dividend == 1U << 31 ? 1 : 0);
    }
    return gap < 0 ? 1 : 3 + gap / 4;
}

// Each word that a floating-point divide or root works on. The model gives those one time, but many
// chips end them early.
template <typename Visit>
void for_each_float_operand(const Instruction& in, Visit visit) {
    for (const uint8_t first : {in.fn, in.fm}) {
        for (int word = 0; first != kNoRegister && word < (in.doubles ? 2 : 1); ++word) {
            visit(first + word);
        }
    }
}

template <typename Cpu>
COLDCACHE_INLINE typename Cpu::Value operand_steps(const Instruction& in, Cpu& cpu,
                                                   const CoreTiming& timing) {
    if (in.timing == TimingClass::Multiply && !skips_halves(in, timing)) {
        return steps_by_width(cpu.get(in.rs), in.is_signed, timing);
    }
    const bool divides = in.timing == TimingClass::Divide;
    const auto steps = [&in, divides](const Words<2>& given) -> Words<1> {
        return {(divides ? steps_of_division : steps_by_halves)(in, given[0], given[1])};
    };
    const std::array operands{cpu.get(divides ? in.rn : in.rm), cpu.get(divides ? in.rm : in.rs)};
    return on_words(steps, operands)[0];
}

} // namespace coldcache
