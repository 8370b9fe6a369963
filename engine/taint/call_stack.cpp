#include "taint/call_stack.hpp"

#include <algorithm>

#include "isa/operations.hpp"
#include "isa/registers.hpp"

namespace coldcache {
namespace {

constexpr uint32_t kFurthestLink = 16; // bytes before a call that is made by hand
constexpr size_t kDeepest = 1 << 18;   // no stack holds more, so past it a BL is only a jump

// What it puts in lr, if that follows from where it is: by MOV, ADR or a literal.
std::optional<uint32_t> link_set_by(const Instruction& in, uint32_t pc, const CodeReader& read) {
    if (in.writes != 1U << kLr || (in.reads & ~(1U << kNoRegister)) != 1U << kPc) {
        return std::nullopt;
    }
    Registers<uint32_t> cpu;
    cpu.set(kPc, in.pc_value(pc));
    if (in.operation == Operations::index_of<DataProcessing>()) {
        std::nullptr_t no_bus = nullptr;
        DataProcessing::execute(in, cpu, no_bus);
        return cpu.get(kLr);
    }
    return in.is_load ? std::optional(read(indexed_address(in, cpu), 4)) : std::nullopt;
}

} // namespace

Jump kind_of_jump(const Instruction& in, uint32_t pc, const Features& features,
                  const CodeReader& read) {
    bool links = in.links;
    const uint32_t step = in.is_thumb() ? 2 : 4;
    for (uint32_t back = step; back <= kFurthestLink && !links; back += step) {
        const Instruction earlier = decode(encoded_at(pc - back, 0, read), features);
        const std::optional<uint32_t> link = link_set_by(earlier, pc - back, read);
        links = link && (*link | 1U) == ((pc + in.length) | 1U);
    }
    return links ? Jump::Call : in.timing == TimingClass::Branch ? Jump::Branch : Jump::Other;
}

void CallStack::jump(uint32_t source, uint32_t target, uint32_t after, Jump kind) {
    const uint32_t reached = chains_.entry_before(target);
    const bool leaves = reached != chains_.entry_before(source);
    if (kind == Jump::Other && !returns_.empty()) {
        // The helpers for Thumb's switch statements return to elsewhere in their caller.
        if (const auto [expected, own] = returns_.back();
            target == expected ||
            (leaves && target != reached && reached == chains_.entry_before(expected - 2))) {
            returns_.pop_back();
            chain = own;
            return;
        }
    }
    if (kind == Jump::Call && returns_.size() < kDeepest) {
        returns_.emplace_back(after, chain);
    }
    chain = kind == Jump::Call || (leaves && target == reached) ? chains_.extended(chain, source)
                                                                : chain;
}

uint32_t CallChains::entry_before(uint32_t address) const {
    const auto next = std::upper_bound(functions_.begin(), functions_.end(), address);
    return next == functions_.begin() ? 0 : next[-1];
}

// Recursion is cut short, so that the chains stay few.
uint32_t CallChains::extended(uint32_t chain, uint32_t call) {
    const auto [known, is_new] = extensions_.try_emplace(both(chain, call));
    if (is_new) {
        uint32_t earlier = chain;
        while (earlier != 0 && tree_[earlier].address != call) {
            earlier = tree_[earlier].parent;
        }
        known->second = earlier != 0 ? earlier : tree_.add(chain, call);
    }
    return known->second;
}

} // namespace coldcache
