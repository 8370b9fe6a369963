// Floating-point arithmetic as a VFP does it: the host's IEEE 754, with Arm's NaNs, flushing to
// zero, and underflow before rounding.
#pragma once

#include "isa/word.hpp"

namespace coldcache::ieee754 {

// On d, n and m. The order is that of the encodings, and those from MultiplyAdd on add to d.
enum class Op : uint8_t {
    Move,
    Absolute,
    Negate,
    SquareRoot,
    Multiply,
    MultiplyNegate,
    Add,
    Subtract,
    Divide,
    Compare, // d with m
    OtherSize,
    FromHalf,
    ToHalf,
    FromFixed,
    Round, // to fixed point, as is the next
    Truncate,
    MultiplyAdd,      // d + n * m
    MultiplySubtract, // d - n * m
    MultiplyLess,     // -d + n * m
    MultiplyNegateLess,
    FusedAdd, // the same four, rounded once
    FusedSubtract,
    FusedLess,
    FusedNegateLess,
};

struct Request {
    Op op;
    bool is_double;
    bool is_signed;     // a fixed-point number; or any NaN makes a comparison invalid
    uint8_t bit_count;  // of a fixed-point number
    uint8_t lowest_bit; // of its whole part, or of a half in its word
};

// From d, n and m, each as its low and high word, and FPSCR. To the result and the next FPSCR.
Words<3> compute(const Request& request, const Words<7>& given);

} // namespace coldcache::ieee754
