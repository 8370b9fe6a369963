// rd, or rd and rd_high, to or from [rn +/- operand].
#pragma once

#include "isa/addressing.hpp"

namespace coldcache {

struct Transfer {
    static constexpr auto kName = "transfer";

    template <typename Cpu, typename Bus>
    COLDCACHE_INLINE static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        const auto indexed = indexed_address(in, cpu);
        const auto address = in.is_pre_indexed ? indexed : cpu.get(in.rn);
        const uint32_t list = (in.width == Width::Doubleword ? 3U : 1U) << in.rd;
        if (in.width == Width::Doubleword) {
            if (in.alignment != 0) {
                bus.require_alignment(address, in.alignment);
            }
            transfer_words(in, cpu, bus, list, address, Unaligned::Faults);
        } else if (in.is_load) {
            cpu.set(in.rd, load_value(bus, in.width, address));
        } else {
            store_value(bus, in.width, address, stored_register(in, cpu, in.rd));
        }
        write_back(in, cpu, list, indexed);
    }

    static arm::Fields finish(uint32_t word, Instruction in) {
        in.timing = in.is_load ? TimingClass::Load : TimingClass::Store;
        in.rd = arm::register_at(word, 12);
        in.writes_back = in.writes_back || !in.is_pre_indexed;
        if (in.width == Width::Doubleword) {
            if (in.rd % 2 != 0 || in.rd == kLr) {
                return {};
            }
            in.rd_high = in.rd + 1;
        }
        const bool misuses_pc = (in.rn == kPc && in.writes_back) || in.rm == kPc ||
                                (in.rd == kPc && in.width != Width::Word);
        return misuses_pc ? arm::Fields() : in;
    }

    static arm::Fields word_or_byte(uint32_t word) {
        Instruction in = arm::word_addressing(word);
        in.width = bit(word, 22) ? Width::Byte : Width::Word;
        return finish(word, in);
    }

    static arm::Fields other_width(uint32_t word) {
        Instruction in = arm::addressing(word);
        if (in.writes_back && !in.is_pre_indexed) {
            return {};
        }
        if (!bit(word, 6)) {
            in.width = Width::Halfword;
        } else if (in.is_load) {
            in.width = bit(word, 5) ? Width::SignedHalfword : Width::SignedByte;
        } else {
            in.width = Width::Doubleword;
            in.is_load = !bit(word, 5);
        }
        if (bit(word, 22)) {
            in.immediate = (bits(word, 11, 8) << 4) | bits(word, 3, 0);
        } else {
            in.rm = arm::register_at(word, 0);
        }
        return finish(word, in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 01.. .... .... .... .... .... ....", word_or_byte),
        arm::Encoding(".... 000. .... .... .... .... 1011 ....", other_width),
        arm::Encoding(".... 000. ...1 .... .... .... 11.1 ....", other_width),
        arm::Encoding(".... 000. ...0 .... .... .... 11.1 ....", other_width, Needs::Armv5te),
    };
};
Transfer numbered(Number<2>);

// Touches [rn +/- operand].
struct Preload {
    static constexpr auto kName = "preload";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        bus.preload(indexed_address(in, cpu));
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in = arm::word_addressing(word);
        in.timing = TimingClass::Preload;
        return in.rs == kNoRegister ? in : arm::Fields();
    }

    static constexpr std::array kArm = {
        arm::Encoding("1111 01.1 .101 .... 1111 .... .... ....", decode, Needs::Armv5te),
    };
};
Preload numbered(Number<7>);

// rd = [rn], and [rn] = rm.
struct Swap {
    static constexpr auto kName = "swap";

    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        const auto old = load_value(bus, in.width, cpu.get(in.rn));
        store_value(bus, in.width, cpu.get(in.rn), cpu.get(in.rm));
        cpu.set(in.rd, old);
    }

    static arm::Fields decode(uint32_t word) {
        Instruction in = arm::three_registers(word, TimingClass::Swap);
        in.width = bit(word, 22) ? Width::Byte : Width::Word;
        return arm::without_pc(in);
    }

    static constexpr std::array kArm = {
        arm::Encoding(".... 0001 0.00 .... .... 0000 1001 ....", decode),
    };
};
Swap numbered(Number<6>);

} // namespace coldcache
