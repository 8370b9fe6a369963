// Executes any instruction whose condition holds. Nothing in this folder knows about time.
#pragma once

#include "isa/aes_instructions.hpp"
#include "isa/arithmetic.hpp"
#include "isa/transfers.hpp"

namespace coldcache {

inline bool passes(const Instruction& in, const Registers& cpu) {
    return bit(in.passes, cpu.nzcv);
}

inline void branch_to(const Instruction& in, Registers& cpu, uint32_t target) {
    if (in.links) {
        cpu.r[kLr] = cpu.r[kPc] - 4;
    }
    cpu.r[kPc] = target;
}

template <typename Bus>
COLDCACHE_INLINE void execute(const Instruction& in, Registers& cpu, Bus& bus) {
    switch (in.kind) {
    case Kind::Refused:
        throw Fault(in.refusal);
    case Kind::DataProcessing:
        return data_processing(in, cpu);
    case Kind::Transfer:
        return transfer(in, cpu, bus);
    case Kind::TransferMultiple:
        return transfer_multiple(in, cpu, bus);
    case Kind::Swap:
        return swap(in, cpu, bus);
    case Kind::Preload:
        return bus.preload(indexed_address(in, cpu));
    case Kind::Branch:
        return branch_to(in, cpu, cpu.r[kPc] + in.immediate);
    case Kind::BranchExchange:
        return branch_to(in, cpu, cpu.r[in.rm]);
    case Kind::Multiply:
        return multiply(in, cpu);
    case Kind::MultiplyHalves:
        return multiply_halves(in, cpu);
    case Kind::Saturate:
        return saturate(in, cpu);
    case Kind::CountLeadingZeros:
        return count_leading_zeros(in, cpu);
    case Kind::ReadStatus:
        return read_status(in, cpu);
    case Kind::WriteStatus:
        return write_status(in, cpu);
    case Kind::AesSubstitute:
        return aes_substitute(in, cpu);
    case Kind::AesMix:
        return aes_mix(in, cpu);
    }
}

inline bool writes_pc(const Instruction& in) {
    switch (in.kind) {
    case Kind::Branch:
    case Kind::BranchExchange:
        return true;
    case Kind::DataProcessing:
        return in.rd == kPc;
    case Kind::Transfer:
        return in.is_load && in.rd == kPc;
    case Kind::TransferMultiple:
        return in.is_load && bit(in.registers, kPc);
    default:
        return false;
    }
}

} // namespace coldcache
