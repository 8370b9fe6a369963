// The S-box as logic: the circuit of Boyar and Peralta, "A new combinational logic minimization
// technique with applications to cryptology" (SEA 2010). x0 and s0 are the most significant bits.
#include "slices.h"

INLINE uint32_t join_slices(uint32_t low, uint32_t high) {
    return (low & LOW_NIBBLES) | (high & LOW_NIBBLES) << 4;
}

void aes_sub_slices(State* slices) {
    // Only the low nibbles count; whatever the high ones compute is masked off at the end.
    uint32_t x0 = slices->d >> 4;
    uint32_t x1 = slices->c >> 4;
    uint32_t x2 = slices->b >> 4;
    uint32_t x3 = slices->a >> 4;
    uint32_t x4 = slices->d;
    uint32_t x5 = slices->c;
    uint32_t x6 = slices->b;
    uint32_t x7 = slices->a;

    // Into the tower field GF((2^4)^2).
    uint32_t y14 = x3 ^ x5;
    uint32_t y13 = x0 ^ x6;
    uint32_t y9 = x0 ^ x3;
    uint32_t y8 = x0 ^ x5;
    uint32_t t0 = x1 ^ x2;
    uint32_t y1 = t0 ^ x7;
    uint32_t y4 = y1 ^ x3;
    uint32_t y12 = y13 ^ y14;
    uint32_t y2 = y1 ^ x0;
    uint32_t y5 = y1 ^ x6;
    uint32_t y3 = y5 ^ y8;
    uint32_t t1 = x4 ^ y12;
    uint32_t y15 = t1 ^ x5;
    uint32_t y20 = t1 ^ x1;
    uint32_t y6 = y15 ^ x7;
    uint32_t y10 = y15 ^ t0;
    uint32_t y11 = y20 ^ y9;
    uint32_t y7 = x7 ^ y11;
    uint32_t y17 = y10 ^ y11;
    uint32_t y19 = y10 ^ y8;
    uint32_t y16 = t0 ^ y11;
    uint32_t y21 = y13 ^ y16;
    uint32_t y18 = x0 ^ y16;

    // The norm, an element of GF(2^4).
    uint32_t t2 = y12 & y15;
    uint32_t t4 = (y3 & y6) ^ t2;
    uint32_t t6 = (y4 & x7) ^ t2;
    uint32_t t7 = y13 & y16;
    uint32_t t9 = (y5 & y1) ^ t7;
    uint32_t t11 = (y2 & y7) ^ t7;
    uint32_t t12 = y9 & y11;
    uint32_t t14 = (y14 & y17) ^ t12;
    uint32_t t16 = (y8 & y10) ^ t12;
    uint32_t t21 = t4 ^ t14 ^ y20;
    uint32_t t22 = t6 ^ t16 ^ y19;
    uint32_t t23 = t9 ^ t14 ^ y21;
    uint32_t t24 = t11 ^ t16 ^ y18;

    // Its inverse.
    uint32_t t25 = t21 ^ t22;
    uint32_t t26 = t21 & t23;
    uint32_t t27 = t24 ^ t26;
    uint32_t t29 = (t25 & t27) ^ t22;
    uint32_t t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24;
    uint32_t t36 = t24 & (t27 ^ t33);
    uint32_t t37 = t36 ^ t23 ^ t33;
    uint32_t t40 = t25 ^ (t29 & (t27 ^ t36));

    // Times the conjugate, which gives the inverse in GF(2^8).
    uint32_t t41 = t40 ^ t37;
    uint32_t t42 = t29 ^ t33;
    uint32_t t43 = t29 ^ t40;
    uint32_t t44 = t33 ^ t37;
    uint32_t t45 = t42 ^ t41;
    uint32_t z0 = t44 & y15;
    uint32_t z1 = t37 & y6;
    uint32_t z2 = t33 & x7;
    uint32_t z3 = t43 & y16;
    uint32_t z4 = t40 & y1;
    uint32_t z5 = t29 & y7;
    uint32_t z6 = t42 & y11;
    uint32_t z7 = t45 & y17;
    uint32_t z8 = t41 & y10;
    uint32_t z9 = t44 & y12;
    uint32_t z10 = t37 & y3;
    uint32_t z11 = t33 & y4;
    uint32_t z12 = t43 & y13;
    uint32_t z13 = t40 & y5;
    uint32_t z14 = t29 & y2;
    uint32_t z15 = t42 & y9;
    uint32_t z16 = t45 & y14;
    uint32_t z17 = t41 & y8;

    // Back to AES's basis and through the affine map; the complements add its constant.
    uint32_t t46 = z15 ^ z16;
    uint32_t t48 = z5 ^ z13;
    uint32_t t49 = z9 ^ z10;
    uint32_t t50 = z2 ^ z12;
    uint32_t t52 = z7 ^ z8;
    uint32_t t53 = z0 ^ z3;
    uint32_t t54 = z6 ^ z7;
    uint32_t t57 = t50 ^ t53;
    uint32_t t58 = z4 ^ t46;
    uint32_t t59 = z3 ^ t54;
    uint32_t t61 = z14 ^ t57;
    uint32_t t62 = t52 ^ t58;
    uint32_t t63 = t49 ^ t58;
    uint32_t t64 = z4 ^ t59;
    uint32_t t65 = t61 ^ t62;
    uint32_t t66 = z1 ^ t63;
    uint32_t s0 = t59 ^ t63;
    uint32_t s6 = z12 ^ t48 ^ t62;
    uint32_t s7 = t48 ^ t46 ^ t57;
    uint32_t s3 = t53 ^ t66;
    uint32_t s4 = z2 ^ z5 ^ t66;
    uint32_t s5 = z10 ^ z11 ^ t65;
    uint32_t s1 = t64 ^ s3;
    uint32_t s2 = z16 ^ z17 ^ t64 ^ t65;

    slices->a = join_slices(~s7, s3);
    slices->b = join_slices(~s6, ~s2);
    slices->c = join_slices(s5, ~s1);
    slices->d = join_slices(s4, s0);
}
