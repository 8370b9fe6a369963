// Written by derive_logic.py. Each function applies an S-box to 32 nibbles at once:
// bit i of every nibble is in word i.
#pragma once

#include "../common/blocks.h"

// 16 gates, 6 deep.
INLINE Block sbox0(Block x) {
    const uint32_t t0 = x.word[3] & ~x.word[2];
    const uint32_t t1 = x.word[1] ^ t0;
    const uint32_t t2 = x.word[0] ^ x.word[3];
    const uint32_t t3 = x.word[2] | x.word[1];
    const uint32_t t4 = t2 & t3;
    const uint32_t t5 = t1 ^ t4;
    const uint32_t t6 = x.word[0] ^ x.word[2];
    const uint32_t t7 = t6 & ~x.word[3];
    const uint32_t t8 = t1 ^ t7;
    const uint32_t t9 = t6 & t8;
    const uint32_t t10 = x.word[2] ^ t9;
    const uint32_t t11 = ~t4;
    const uint32_t t12 = t10 ^ t11;
    const uint32_t t13 = t11 | x.word[1];
    const uint32_t t14 = x.word[3] ^ t13;
    const uint32_t t15 = t9 ^ t14;
    return (Block){{t15, t12, t5, t8}};
}

// 15 gates, 9 deep.
INLINE Block inverse_sbox0(Block x) {
    const uint32_t t0 = x.word[1] | x.word[0];
    const uint32_t t1 = x.word[2] ^ t0;
    const uint32_t t2 = ~t1;
    const uint32_t t3 = t2 ^ x.word[3];
    const uint32_t t4 = x.word[1] | t1;
    const uint32_t t5 = x.word[0] ^ t4;
    const uint32_t t6 = x.word[0] ^ x.word[1];
    const uint32_t t7 = x.word[3] & ~t6;
    const uint32_t t8 = t3 & ~t7;
    const uint32_t t9 = t5 ^ t8;
    const uint32_t t10 = x.word[1] ^ t1;
    const uint32_t t11 = t7 ^ t10;
    const uint32_t t12 = t9 ^ t11;
    const uint32_t t13 = t11 | t12;
    const uint32_t t14 = t2 ^ t13;
    return (Block){{t12, t14, t3, t9}};
}

// 16 gates, 8 deep.
INLINE Block sbox1(Block x) {
    const uint32_t t0 = ~x.word[3];
    const uint32_t t1 = x.word[1] & ~x.word[0];
    const uint32_t t2 = x.word[2] ^ t1;
    const uint32_t t3 = t0 ^ t2;
    const uint32_t t4 = x.word[0] & x.word[2];
    const uint32_t t5 = x.word[1] ^ t4;
    const uint32_t t6 = x.word[1] ^ x.word[0];
    const uint32_t t7 = t6 & ~t2;
    const uint32_t t8 = t0 | t7;
    const uint32_t t9 = t5 ^ t8;
    const uint32_t t10 = t6 & t8;
    const uint32_t t11 = t3 ^ t4;
    const uint32_t t12 = t10 ^ t11;
    const uint32_t t13 = x.word[3] ^ t3;
    const uint32_t t14 = t9 & ~t12;
    const uint32_t t15 = t13 ^ t14;
    return (Block){{t15, t12, t3, t9}};
}

// 16 gates, 8 deep.
INLINE Block inverse_sbox1(Block x) {
    const uint32_t t0 = x.word[3] & ~x.word[1];
    const uint32_t t1 = x.word[0] ^ t0;
    const uint32_t t2 = x.word[2] ^ t1;
    const uint32_t t3 = ~x.word[1];
    const uint32_t t4 = x.word[3] & ~t2;
    const uint32_t t5 = t3 ^ t4;
    const uint32_t t6 = x.word[1] ^ x.word[3];
    const uint32_t t7 = t6 & ~x.word[2];
    const uint32_t t8 = t1 & ~t7;
    const uint32_t t9 = t5 ^ t8;
    const uint32_t t10 = t6 & ~t8;
    const uint32_t t11 = t4 ^ t10;
    const uint32_t t12 = x.word[2] ^ t11;
    const uint32_t t13 = t12 & ~t9;
    const uint32_t t14 = ~t1;
    const uint32_t t15 = t13 ^ t14;
    return (Block){{t9, t12, t15, t2}};
}

// 15 gates, 6 deep.
INLINE Block sbox2(Block x) {
    const uint32_t t0 = x.word[0] & x.word[2];
    const uint32_t t1 = x.word[3] ^ t0;
    const uint32_t t2 = x.word[1] & ~t1;
    const uint32_t t3 = ~x.word[2];
    const uint32_t t4 = x.word[0] ^ t3;
    const uint32_t t5 = t2 ^ t4;
    const uint32_t t6 = t1 ^ x.word[1];
    const uint32_t t7 = x.word[2] ^ t6;
    const uint32_t t8 = x.word[0] & ~t1;
    const uint32_t t9 = t6 ^ t8;
    const uint32_t t10 = t9 & ~t5;
    const uint32_t t11 = t1 ^ t10;
    const uint32_t t12 = t5 & ~t9;
    const uint32_t t13 = ~t1;
    const uint32_t t14 = t12 ^ t13;
    return (Block){{t7, t14, t11, t5}};
}

// 15 gates, 9 deep.
INLINE Block inverse_sbox2(Block x) {
    const uint32_t t0 = x.word[2] & ~x.word[1];
    const uint32_t t1 = x.word[1] & ~x.word[3];
    const uint32_t t2 = x.word[0] ^ t1;
    const uint32_t t3 = t0 ^ t2;
    const uint32_t t4 = x.word[2] ^ x.word[1];
    const uint32_t t5 = x.word[3] ^ t4;
    const uint32_t t6 = x.word[3] & ~x.word[2];
    const uint32_t t7 = t1 ^ t6;
    const uint32_t t8 = t7 & ~t3;
    const uint32_t t9 = t5 ^ t8;
    const uint32_t t10 = ~t7;
    const uint32_t t11 = x.word[0] ^ t9;
    const uint32_t t12 = t10 ^ t11;
    const uint32_t t13 = t3 & t12;
    const uint32_t t14 = t10 ^ t13;
    return (Block){{t3, t9, t12, t14}};
}

// 15 gates, 9 deep.
INLINE Block sbox3(Block x) {
    const uint32_t t0 = x.word[0] | x.word[3];
    const uint32_t t1 = t0 & ~x.word[2];
    const uint32_t t2 = x.word[1] ^ t1;
    const uint32_t t3 = x.word[1] & x.word[0];
    const uint32_t t4 = x.word[3] & ~t3;
    const uint32_t t5 = t2 ^ t4;
    const uint32_t t6 = x.word[2] | t3;
    const uint32_t t7 = x.word[3] & x.word[0];
    const uint32_t t8 = t2 ^ t7;
    const uint32_t t9 = t6 ^ t8;
    const uint32_t t10 = t4 | t9;
    const uint32_t t11 = x.word[0] ^ t10;
    const uint32_t t12 = t5 ^ t11;
    const uint32_t t13 = x.word[2] & ~t11;
    const uint32_t t14 = t2 ^ t13;
    return (Block){{t14, t5, t12, t9}};
}

// 15 gates, 7 deep.
INLINE Block inverse_sbox3(Block x) {
    const uint32_t t0 = x.word[1] & ~x.word[2];
    const uint32_t t1 = x.word[0] ^ t0;
    const uint32_t t2 = x.word[3] | t1;
    const uint32_t t3 = x.word[2] ^ x.word[1];
    const uint32_t t4 = t2 ^ t3;
    const uint32_t t5 = x.word[1] | t1;
    const uint32_t t6 = x.word[3] ^ t5;
    const uint32_t t7 = t4 & ~t6;
    const uint32_t t8 = t1 ^ t7;
    const uint32_t t9 = t2 & ~t4;
    const uint32_t t10 = t6 ^ t9;
    const uint32_t t11 = t8 ^ t10;
    const uint32_t t12 = x.word[1] ^ t9;
    const uint32_t t13 = t1 & ~t6;
    const uint32_t t14 = t12 ^ t13;
    return (Block){{t4, t11, t14, t8}};
}

// 15 gates, 6 deep.
INLINE Block sbox4(Block x) {
    const uint32_t t0 = x.word[2] | x.word[3];
    const uint32_t t1 = x.word[1] ^ x.word[0];
    const uint32_t t2 = t0 & ~t1;
    const uint32_t t3 = x.word[0] & ~x.word[3];
    const uint32_t t4 = x.word[2] ^ t3;
    const uint32_t t5 = t2 ^ t4;
    const uint32_t t6 = ~x.word[1];
    const uint32_t t7 = t1 ^ x.word[3];
    const uint32_t t8 = t6 & ~t7;
    const uint32_t t9 = t8 ^ t4;
    const uint32_t t10 = t6 & ~t9;
    const uint32_t t11 = t7 ^ t10;
    const uint32_t t12 = t6 | t5;
    const uint32_t t13 = t7 & t12;
    const uint32_t t14 = t0 ^ t13;
    return (Block){{t9, t5, t14, t11}};
}

// 16 gates, 7 deep.
INLINE Block inverse_sbox4(Block x) {
    const uint32_t t0 = x.word[0] & ~x.word[1];
    const uint32_t t1 = x.word[2] ^ t0;
    const uint32_t t2 = x.word[0] & ~x.word[2];
    const uint32_t t3 = x.word[3] | t2;
    const uint32_t t4 = t1 ^ t3;
    const uint32_t t5 = t1 & ~x.word[3];
    const uint32_t t6 = x.word[1] ^ t5;
    const uint32_t t7 = x.word[0] ^ t6;
    const uint32_t t8 = ~t6;
    const uint32_t t9 = x.word[2] & ~t4;
    const uint32_t t10 = t8 ^ t9;
    const uint32_t t11 = x.word[3] & ~t7;
    const uint32_t t12 = t10 ^ t11;
    const uint32_t t13 = t4 & x.word[0];
    const uint32_t t14 = t8 ^ t13;
    const uint32_t t15 = x.word[3] ^ t14;
    return (Block){{t15, t4, t12, t7}};
}

// 16 gates, 6 deep.
INLINE Block sbox5(Block x) {
    const uint32_t t0 = x.word[0] & ~x.word[3];
    const uint32_t t1 = x.word[2] ^ t0;
    const uint32_t t2 = ~t1;
    const uint32_t t3 = x.word[0] & x.word[2];
    const uint32_t t4 = x.word[1] ^ x.word[3];
    const uint32_t t5 = t4 & ~t3;
    const uint32_t t6 = t2 ^ t5;
    const uint32_t t7 = x.word[0] ^ t4;
    const uint32_t t8 = x.word[1] | t7;
    const uint32_t t9 = t2 ^ t8;
    const uint32_t t10 = t9 | x.word[3];
    const uint32_t t11 = t7 ^ t10;
    const uint32_t t12 = t2 | x.word[1];
    const uint32_t t13 = t5 | t7;
    const uint32_t t14 = t12 & t13;
    const uint32_t t15 = ~t14;
    return (Block){{t9, t11, t15, t6}};
}

// 16 gates, 5 deep.
INLINE Block inverse_sbox5(Block x) {
    const uint32_t t0 = x.word[3] & x.word[0];
    const uint32_t t1 = ~x.word[2];
    const uint32_t t2 = t0 ^ t1;
    const uint32_t t3 = x.word[0] & ~x.word[2];
    const uint32_t t4 = x.word[1] & ~t3;
    const uint32_t t5 = t2 ^ t4;
    const uint32_t t6 = t5 & x.word[0];
    const uint32_t t7 = t2 & x.word[1];
    const uint32_t t8 = x.word[3] ^ t7;
    const uint32_t t9 = t6 ^ t8;
    const uint32_t t10 = x.word[1] ^ x.word[0];
    const uint32_t t11 = t8 ^ t10;
    const uint32_t t12 = x.word[2] & ~t0;
    const uint32_t t13 = x.word[1] & ~x.word[3];
    const uint32_t t14 = t10 & ~t13;
    const uint32_t t15 = t12 ^ t14;
    return (Block){{t11, t9, t15, t5}};
}

// 15 gates, 8 deep.
INLINE Block sbox6(Block x) {
    const uint32_t t0 = x.word[0] & x.word[3];
    const uint32_t t1 = x.word[2] ^ t0;
    const uint32_t t2 = ~x.word[1];
    const uint32_t t3 = t1 ^ t2;
    const uint32_t t4 = x.word[0] ^ x.word[3];
    const uint32_t t5 = t1 & ~t4;
    const uint32_t t6 = t3 & ~t5;
    const uint32_t t7 = x.word[0] & ~t1;
    const uint32_t t8 = x.word[3] ^ t7;
    const uint32_t t9 = t6 ^ t8;
    const uint32_t t10 = t4 | t6;
    const uint32_t t11 = x.word[1] ^ t7;
    const uint32_t t12 = t10 ^ t11;
    const uint32_t t13 = t12 & ~t9;
    const uint32_t t14 = t1 ^ t13;
    return (Block){{t9, t3, t12, t14}};
}

// 15 gates, 7 deep.
INLINE Block inverse_sbox6(Block x) {
    const uint32_t t0 = ~x.word[1];
    const uint32_t t1 = x.word[2] & ~x.word[0];
    const uint32_t t2 = x.word[3] ^ t1;
    const uint32_t t3 = t0 ^ t2;
    const uint32_t t4 = x.word[2] | x.word[1];
    const uint32_t t5 = x.word[0] ^ t4;
    const uint32_t t6 = x.word[2] ^ x.word[0];
    const uint32_t t7 = t6 & ~t2;
    const uint32_t t8 = t3 | t7;
    const uint32_t t9 = t5 ^ t8;
    const uint32_t t10 = x.word[2] ^ t7;
    const uint32_t t11 = x.word[1] ^ t10;
    const uint32_t t12 = t9 ^ t11;
    const uint32_t t13 = t9 & ~t11;
    const uint32_t t14 = t2 ^ t13;
    return (Block){{t9, t3, t14, t12}};
}

// 16 gates, 7 deep.
INLINE Block sbox7(Block x) {
    const uint32_t t0 = x.word[2] & ~x.word[1];
    const uint32_t t1 = x.word[3] ^ t0;
    const uint32_t t2 = x.word[0] & ~t1;
    const uint32_t t3 = x.word[2] ^ x.word[1];
    const uint32_t t4 = t2 ^ t3;
    const uint32_t t5 = x.word[2] ^ x.word[0];
    const uint32_t t6 = t4 | t3;
    const uint32_t t7 = t5 ^ t6;
    const uint32_t t8 = t1 ^ t7;
    const uint32_t t9 = t1 & ~t5;
    const uint32_t t10 = x.word[2] ^ t9;
    const uint32_t t11 = t4 & ~t10;
    const uint32_t t12 = t11 ^ t1;
    const uint32_t t13 = ~t10;
    const uint32_t t14 = t6 ^ t13;
    const uint32_t t15 = t12 ^ t14;
    return (Block){{t15, t8, t12, t4}};
}

// 16 gates, 9 deep.
INLINE Block inverse_sbox7(Block x) {
    const uint32_t t0 = x.word[2] | x.word[3];
    const uint32_t t1 = t0 & ~x.word[0];
    const uint32_t t2 = x.word[0] & x.word[3];
    const uint32_t t3 = x.word[1] | t2;
    const uint32_t t4 = x.word[2] ^ t3;
    const uint32_t t5 = t1 ^ t4;
    const uint32_t t6 = t0 & ~x.word[1];
    const uint32_t t7 = t4 ^ t6;
    const uint32_t t8 = ~x.word[3];
    const uint32_t t9 = t8 & ~x.word[0];
    const uint32_t t10 = t7 ^ t9;
    const uint32_t t11 = t10 & ~t1;
    const uint32_t t12 = x.word[3] ^ t11;
    const uint32_t t13 = t5 ^ t12;
    const uint32_t t14 = x.word[1] & ~t12;
    const uint32_t t15 = t4 ^ t14;
    return (Block){{t10, t13, t5, t15}};
}
