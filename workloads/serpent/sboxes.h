// The S-boxes by number. The number is a constant at every call, so no branch is left.
#pragma once

#include "sbox_logic.h"

INLINE Block substitute(Block x, int box) {
    switch (box) {
    case 0:
        return sbox0(x);
    case 1:
        return sbox1(x);
    case 2:
        return sbox2(x);
    case 3:
        return sbox3(x);
    case 4:
        return sbox4(x);
    case 5:
        return sbox5(x);
    case 6:
        return sbox6(x);
    default:
        return sbox7(x);
    }
}

INLINE Block inverse_substitute(Block x, int box) {
    switch (box) {
    case 0:
        return inverse_sbox0(x);
    case 1:
        return inverse_sbox1(x);
    case 2:
        return inverse_sbox2(x);
    case 3:
        return inverse_sbox3(x);
    case 4:
        return inverse_sbox4(x);
    case 5:
        return inverse_sbox5(x);
    case 6:
        return inverse_sbox6(x);
    default:
        return inverse_sbox7(x);
    }
}
