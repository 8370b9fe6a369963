// Every operation. One is a struct with a `kName`, its encodings, and `execute`, which is the only
// place where its meaning is written. It takes the next free number by declaring `numbered`.
#pragma once

#include "isa/operations/aes.hpp"
#include "isa/operations/atomic.hpp"
#include "isa/operations/bit_field.hpp"
#include "isa/operations/branch.hpp"
#include "isa/operations/data_processing.hpp"
#include "isa/operations/divide.hpp"
#include "isa/operations/float.hpp"
#include "isa/operations/hint.hpp"
#include "isa/operations/multiply.hpp"
#include "isa/operations/multiply_dsp.hpp"
#include "isa/operations/parallel.hpp"
#include "isa/operations/refused.hpp"
#include "isa/operations/saturate.hpp"
#include "isa/operations/status.hpp"
#include "isa/operations/system_call.hpp"
#include "isa/operations/transfer.hpp"
#include "isa/operations/transfer_multiple.hpp"

namespace coldcache {

void numbered(...); // past the last

template <typename... Found>
auto list_operations() {
    using Next = decltype(numbered(Number<sizeof...(Found)>{}));
    if constexpr (std::is_void_v<Next>) {
        return TypeList<Found...>{};
    } else {
        return list_operations<Found..., Next>();
    }
}

using Operations = decltype(list_operations<>());

// Stands for whichever operation an instruction has.
struct AnyOperation {
    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        Operations::visit(in.operation,
                          [&](auto operation) { decltype(operation)::execute(in, cpu, bus); });
    }
};

// A jump that cannot leave ARM state faults at a Thumb address, which it makes an unaligned one.
template <typename Operation, typename Cpu, typename Bus>
COLDCACHE_INLINE void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
    Operation::execute(in, cpu, bus);
    if (in.next_state != NextState::Exchanges) {
        const auto target = cpu.get(kPc);
        cpu.set(kPc, in.next_state == NextState::Thumb
                         ? target | 1U
                         : (target & ~1U) | shift_left(target & 1U, 1U));
    }
}

} // namespace coldcache
