// Every operation. One is a struct with a `kName`, its encodings, and `execute`, which is the only
// place where its meaning is written. Nothing in this folder knows about time.
#pragma once

#include "isa/operations/aes.hpp"
#include "isa/operations/branch.hpp"
#include "isa/operations/count_leading_zeros.hpp"
#include "isa/operations/data_processing.hpp"
#include "isa/operations/multiply.hpp"
#include "isa/operations/refused.hpp"
#include "isa/operations/saturate.hpp"
#include "isa/operations/status.hpp"
#include "isa/operations/transfer.hpp"
#include "isa/operations/transfer_multiple.hpp"
#include "support/type_list.hpp"

namespace coldcache {

using Operations = TypeList<Refused, DataProcessing, Transfer, TransferMultiple, Branch, Multiply,
                            Swap, Preload, Saturate, CountLeadingZeros, MoveStatus, AesStep>;

// Stands for whichever operation an instruction has.
struct AnyOperation {
    template <typename Cpu, typename Bus>
    static void execute(const Instruction& in, Cpu& cpu, Bus& bus) {
        Operations::visit(in.operation,
                          [&](auto operation) { decltype(operation)::execute(in, cpu, bus); });
    }
};

} // namespace coldcache
