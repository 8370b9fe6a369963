// The key schedule computed on rows, so that no round key has to be transposed (Bertoni et al.,
// CHES 2002). Leaks the S-box lines that it reads.
#include "round_constants.h"
#include "rows.h"

// Each column of an expanded key is the one before it plus an older one: along a row, a running
// XOR.
INLINE uint32_t running_xor(uint32_t row) {
    row ^= row << 8;
    return row ^ row << 16;
}

// Four new columns from the four that lie a key's length back, and what enters the first of them.
INLINE State next_columns(State older, State entering) {
    State sum = xor_states(older, entering);
    return EACH_WORD(running_xor, sum);
}

INLINE uint32_t last_byte(uint32_t row) {
    return row >> 24;
}

INLINE State sub_last_column(State rows) {
    return (State){sbox[last_byte(rows.a)], sbox[last_byte(rows.b)], sbox[last_byte(rows.c)],
                   sbox[last_byte(rows.d)]};
}

// RotWord, SubWord and Rcon.
INLINE State scramble_last_column(State rows, uint32_t round_constant) {
    State column = sub_last_column(rows);
    return (State){column.b ^ round_constant, column.c, column.d, column.a};
}

INLINE void expand_128(uint32_t* round_key, State rows) {
    for (unsigned i = 0; i < 10; i++) {
        rows = next_columns(rows, scramble_last_column(rows, round_constants[i]));
        store_state(round_key += BLOCK_WORDS, rows);
    }
}

// The last two columns of `left`, then the first two of `right`.
INLINE State straddle(State left, State right) {
    return (State){left.a >> 16 | right.a << 16, left.b >> 16 | right.b << 16,
                   left.c >> 16 | right.c << 16, left.d >> 16 | right.d << 16};
}

// The key's six columns are `head` and the last two of `tail`. Two steps fill three round keys.
INLINE void expand_192(uint32_t* round_key, State head, State tail) {
    const State zero = {0, 0, 0, 0};
    for (unsigned i = 0; i < 8; i++) {
        State previous_tail = tail;
        head = next_columns(head, scramble_last_column(tail, round_constants[i]));
        tail = straddle(zero, next_columns(straddle(tail, zero), EACH_WORD(last_byte, head)));
        if (i % 2 == 0) {
            store_state(round_key += BLOCK_WORDS, straddle(previous_tail, head));
            store_state(round_key += BLOCK_WORDS, straddle(head, straddle(tail, zero)));
        } else {
            store_state(round_key += BLOCK_WORDS, head);
        }
    }
}

INLINE void expand_256(uint32_t* round_key, State head, State tail) {
    for (unsigned i = 0; i < 7; i++) {
        store_state(round_key += BLOCK_WORDS, tail);
        head = next_columns(head, scramble_last_column(tail, round_constants[i]));
        store_state(round_key += BLOCK_WORDS, head);
        tail = next_columns(tail, sub_last_column(head));
    }
}

void aes_expand_key_transposed(Schedule* schedule, const uint32_t* key, unsigned key_bytes) {
    const unsigned key_words = key_bytes / 4;
    State head = transpose(load_state(key));
    schedule->rounds = key_words + 6;
    store_state(schedule->round_keys, head);
    if (key_words == 4) {
        expand_128(schedule->round_keys, head);
        return;
    }
    State tail = transpose(load_state(key + key_words - BLOCK_WORDS));
    if (key_words == 6) {
        expand_192(schedule->round_keys, head, tail);
    } else {
        expand_256(schedule->round_keys, head, tail);
    }
}
