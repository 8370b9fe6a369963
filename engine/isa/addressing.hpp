// What loads and stores share. All of them go through an operation's `bus`, which offers:
//   load(address, bytes, unaligned, beat)          zero-extended
//   store(address, bytes, unaligned, beat, value)
//   preload(address)                               as a load, but never a fault
//   require_alignment(address, bytes)              or else a fault
//   refuse(cause)
// `beat` counts the words that the same instruction has already moved.
#pragma once

#include "isa/arm_encoding.hpp"
#include "isa/shifter.hpp"

namespace coldcache {

// What an address that is not a multiple of the access's size does, before ARMv6.
enum class Unaligned : uint8_t {
    Faults,
    RoundsDown,
    Rotates, // rounds down, and a load then brings the addressed byte to the bottom
};

template <typename Cpu>
COLDCACHE_INLINE typename Cpu::Value indexed_address(const Instruction& in, Cpu& cpu) {
    const auto offset = operand(in, cpu);
    return in.subtracts ? cpu.get(in.rn) - offset : cpu.get(in.rn) + offset;
}

template <typename Bus, typename Value>
COLDCACHE_INLINE Value load_value(Bus& bus, Width width, const Value& address) {
    switch (width) {
    case Width::Byte:
        return bus.load(address, 1, Unaligned::Faults, 0);
    case Width::SignedByte:
        return sign_extend(bus.load(address, 1, Unaligned::Faults, 0), 8);
    case Width::Halfword:
        return bus.load(address, 2, Unaligned::Faults, 0);
    case Width::SignedHalfword:
        return sign_extend(bus.load(address, 2, Unaligned::Faults, 0), 16);
    default:
        return bus.load(address, 4, Unaligned::Rotates, 0);
    }
}

template <typename Bus, typename Value>
COLDCACHE_INLINE void store_value(Bus& bus, Width width, const Value& address, const Value& value) {
    if (width == Width::Word) {
        bus.store(address, 4, Unaligned::RoundsDown, 0, value);
    } else {
        bus.store(address, width == Width::Byte ? 1 : 2, Unaligned::Faults, 0, value);
    }
}

template <typename Cpu>
COLDCACHE_INLINE typename Cpu::Value stored_register(const Instruction& in, Cpu& cpu,
                                                     uint8_t number) {
    return cpu.get(number) + (number == kPc ? uint32_t{in.stored_pc_extra} : 0U);
}

// One word for each bit of `list`, the lowest register first.
template <typename Cpu, typename Bus>
COLDCACHE_INLINE void transfer_words(const Instruction& in, Cpu& cpu, Bus& bus, uint32_t list,
                                     const typename Cpu::Value& first, Unaligned unaligned) {
    for (uint32_t beat = 0; list != 0; ++beat, list &= list - 1) {
        if (in.is_load) {
            cpu.set(lowest_one(list), bus.load(first + 4 * beat, 4, unaligned, beat));
        } else {
            bus.store(first + 4 * beat, 4, unaligned, beat,
                      stored_register(in, cpu, lowest_one(list)));
        }
    }
}

// A base that was itself loaded keeps the loaded value.
template <typename Cpu>
COLDCACHE_INLINE void write_back(const Instruction& in, Cpu& cpu, uint32_t transferred,
                                 const typename Cpu::Value& base) {
    if (in.writes_back && !(in.is_load && bit(transferred, in.rn))) {
        cpu.set(in.rn, base);
    }
}

namespace arm {

inline Instruction addressing(uint32_t word) {
    Instruction in;
    in.rn = register_at(word, 16);
    in.is_pre_indexed = bit(word, 24);
    in.subtracts = !bit(word, 23);
    in.writes_back = bit(word, 21);
    in.is_load = bit(word, 20);
    return in;
}

inline Instruction word_addressing(uint32_t word) {
    Instruction in = addressing(word);
    if (bit(word, 25)) {
        decode_shifted_register(word, in);
    } else {
        in.immediate = bits(word, 11, 0);
    }
    return in;
}

} // namespace arm
} // namespace coldcache
