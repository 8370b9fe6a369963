/* The transcendental functions, by Taylor series. Their last bits are not the chip's. */
#include "number.h"

/* In units of 2^-63. */
static const uint64_t INVERSE_FACTORIALS[24] = {
#include "inverse_factorials.inc"
};
static const uint64_t INVERSE_ODD_NUMBERS[24] = {
#include "inverse_odd_numbers.inc"
};

/* A constant in two parts. The first is short, so that its small multiples are exact. */
typedef struct {
    Number head;
    Number tail;
    Number inverse;
} Period;

static const Period HALF_PI = {
    {0xc90fdaa221680000, 0, false},
    {0xc234c4c6628b80dc, -48, false},
    {0xa2f9836e4e441529, -1, false},
};
static const Period LOG_2 = {
    {0xb17217f7d1cf0000, -1, false},
    {0xf35793c7673007e5, -50, false},
    {0xb8aa3b295c17f0bb, 0, false},
};
static const Number ONE = {TOP_BIT, 0, false};
static const uint64_t ROOT_2 = 0xb504f333f9de6484;
static const Number TAN_EIGHTH_PI = {0xd413cccfe7799211, -2, false};

/* The sum of every `stride`th coefficient times a power of x, which lies between -1 and 1. A double
   needs `terms` of them, and a float half as many. */
static Number polynomial(Number x, const uint64_t* coefficients, int stride, int terms, int bits) {
    const uint64_t fraction = shifted_down(x.digits, -1 - x.exponent);
    uint64_t total = 0;
    for (int term = (bits > 32 ? terms : terms / 2) - 1; term >= 0; term--) {
        const uint64_t rest = upper_product(total, fraction);
        const int index = term * stride;
        total = x.is_negative ? coefficients[index] - rest : coefficients[index] + rest;
    }
    return scaled(total, -63, false);
}

static Number plus_periods(Number x, int32_t count, const Period* period) {
    if (count == 0) {
        return x;
    }
    const Number times = scaled(count < 0 ? -count : count, 0, count < 0);
    return sum(sum(x, product(times, period->head)), product(times, period->tail));
}

/* Takes the nearest multiple of the period from x, and says which. As on the chip, x is first held
   within 128 for a float, and 1024 for a double. */
static int32_t reduce(Number* x, const Period* period, int bits) {
    const int32_t limit = bits > 32 ? 10 : 7;
    if (x->exponent >= limit) {
        *x = power_of_two(limit, x->is_negative);
    }
    const Number ratio = product(*x, period->inverse);
    const uint32_t quarters = shifted_down(ratio.digits, 61 - ratio.exponent);
    const int32_t nearest = (int32_t)(quarters + 2) / 4;
    const int32_t count = x->is_negative ? -nearest : nearest;
    *x = plus_periods(*x, -count, period);
    return count;
}

Number sine(Number x, uint32_t right_angles, int bits) {
    right_angles += reduce(&x, &HALF_PI, bits);
    const Number square = negated(product(x, x));
    const Number result = right_angles & 1
                              ? polynomial(square, INVERSE_FACTORIALS, 2, 12, bits)
                              : product(x, polynomial(square, INVERSE_FACTORIALS + 1, 2, 10, bits));
    return right_angles & 2 ? negated(result) : result;
}

Number exponential(Number x, int bits) {
    const int32_t doublings = reduce(&x, &LOG_2, bits);
    Number result = polynomial(x, INVERSE_FACTORIALS, 1, 18, bits);
    result.exponent += doublings;
    return result;
}

/* (x - y) / (x + y), which brings the argument of a series close to zero. */
static Number contrast(Number x, Number y, int bits) {
    return quotient(sum(x, negated(y)), sum(x, y), bits + GUARD_BITS);
}

Number logarithm(Number x, int bits) {
    if (x.is_negative || is_zero(x)) {
        return power_of_two(INFINITE_EXPONENT, true);
    }
    if (is_infinite(x)) {
        return x;
    }
    const int32_t doublings = x.exponent + (x.digits > ROOT_2);
    x.exponent -= doublings;
    const Number s = contrast(x, ONE, bits);
    Number result = product(s, polynomial(product(s, s), INVERSE_ODD_NUMBERS, 1, 12, bits));
    result.exponent++;
    return plus_periods(result, doublings, &LOG_2);
}

static Number small_arctangent(Number x, int bits) {
    return product(x, polynomial(negated(product(x, x)), INVERSE_ODD_NUMBERS, 1, 24, bits));
}

/* For 0 <= y <= x. */
static Number first_octant_angle(Number y, Number x, int bits) {
    if (is_zero(y)) {
        return y;
    }
    if (is_infinite(y)) {
        x = y = ONE;
    }
    if (is_smaller(y, product(x, TAN_EIGHTH_PI))) {
        return small_arctangent(quotient(y, x, bits + GUARD_BITS), bits);
    }
    Number quarter_pi = sum(HALF_PI.head, HALF_PI.tail);
    quarter_pi.exponent--;
    return sum(quarter_pi, small_arctangent(contrast(y, x, bits), bits));
}

Number angle_of(Number y, Number x, int bits) {
    const bool is_below = y.is_negative;
    const bool is_left = x.is_negative;
    x.is_negative = y.is_negative = false;
    Number angle = is_smaller(x, y)
                       ? plus_periods(negated(first_octant_angle(x, y, bits)), 1, &HALF_PI)
                       : first_octant_angle(y, x, bits);
    if (is_left) {
        angle = plus_periods(negated(angle), 2, &HALF_PI);
    }
    return is_below ? negated(angle) : angle;
}
