// What the loads and stores mean. All of them go through a bus, which offers:
//   load<Value>(address), store<Value>(address, value)  `address` is aligned to the Value's size
//   load_words(address, list, registers), store_words   a word a cycle, for each bit of the list
//   preload(address)                                    as a load, but never a fault
//   note_unaligned_word()
#pragma once

#include "isa/shifter.hpp"

namespace coldcache {

inline uint32_t aligned(uint32_t address, uint32_t size) {
    if (address % size != 0) {
        throw Fault(Cause::Unaligned, address);
    }
    return address;
}

// Before ARMv6, a word access ignores the low bits of its address.
template <typename Bus>
COLDCACHE_INLINE uint32_t word_address(Bus& bus, uint32_t address) {
    if (rarely(address % 4 != 0)) {
        bus.note_unaligned_word();
    }
    return address & ~3U;
}

template <typename Bus>
COLDCACHE_INLINE uint32_t load_word(Bus& bus, uint32_t address) {
    return rotate_right(bus.template load<uint32_t>(word_address(bus, address)), 8 * address);
}

template <typename Bus>
uint32_t load_value(Bus& bus, Width width, uint32_t address) {
    switch (width) {
    case Width::Byte:
        return bus.template load<uint8_t>(address);
    case Width::SignedByte:
        return sign_extend(bus.template load<uint8_t>(address), 8);
    case Width::Halfword:
        return bus.template load<uint16_t>(aligned(address, 2));
    case Width::SignedHalfword:
        return sign_extend(bus.template load<uint16_t>(aligned(address, 2)), 16);
    default:
        return load_word(bus, address);
    }
}

template <typename Bus>
void store_value(Bus& bus, Width width, uint32_t address, uint32_t value) {
    if (width == Width::Byte) {
        bus.template store<uint8_t>(address, value);
    } else if (width == Width::Halfword) {
        bus.template store<uint16_t>(aligned(address, 2), value);
    } else {
        bus.template store<uint32_t>(word_address(bus, address), value);
    }
}

// A store reads the registers before the base is written back, and a load writes them after.
template <typename Bus>
COLDCACHE_INLINE void transfer_words(const Instruction& in, Registers& cpu, Bus& bus,
                                     uint32_t registers, uint32_t address, uint32_t new_base) {
    if (!in.is_load) {
        bus.store_words(address, registers, cpu.r.data());
    }
    if (in.writes_back) {
        cpu.r[in.rn] = new_base;
    }
    if (in.is_load) {
        bus.load_words(address, registers, cpu.r.data());
    }
}

inline uint32_t indexed_address(const Instruction& in, const Registers& cpu) {
    const uint32_t offset = operand(in, cpu).value;
    return cpu.r[in.rn] + (in.subtracts ? -offset : offset);
}

template <typename Bus>
void transfer(const Instruction& in, Registers& cpu, Bus& bus) {
    const uint32_t indexed = indexed_address(in, cpu);
    const uint32_t address = in.is_pre_indexed ? indexed : cpu.r[in.rn];
    if (in.width == Width::Doubleword) {
        transfer_words(in, cpu, bus, 3U << in.rd, aligned(address, 4), indexed);
        return;
    }
    const uint32_t stored = cpu.r[in.rd];
    if (in.writes_back) {
        cpu.r[in.rn] = indexed;
    }
    if (in.is_load) {
        cpu.r[in.rd] = load_value(bus, in.width, address);
    } else {
        store_value(bus, in.width, address, stored);
    }
}

// These two are from the base of an LDM or STM.
inline uint32_t new_base_offset(const Instruction& in) {
    return in.subtracts ? -in.immediate : in.immediate;
}

inline uint32_t first_word_offset(const Instruction& in) {
    const uint32_t lowest = in.subtracts ? -in.immediate : 0;
    return in.is_pre_indexed == in.subtracts ? lowest : lowest + 4;
}

template <typename Bus>
COLDCACHE_INLINE void transfer_multiple(const Instruction& in, Registers& cpu, Bus& bus) {
    const uint32_t base = cpu.r[in.rn];
    const uint32_t first = word_address(bus, base + first_word_offset(in));
    transfer_words(in, cpu, bus, in.registers, first, base + new_base_offset(in));
}

template <typename Bus>
void swap(const Instruction& in, Registers& cpu, Bus& bus) {
    const uint32_t old = load_value(bus, in.width, cpu.r[in.rn]);
    store_value(bus, in.width, cpu.r[in.rn], cpu.r[in.rm]);
    cpu.r[in.rd] = old;
}

} // namespace coldcache
