// The single-issue core, with its memory and caches.
#pragma once

#include <cstdint>
#include <vector>

#include "cache/hierarchy.hpp"
#include "core/bus.hpp"
#include "isa/plain_form.hpp"
#include "memory/memory.hpp"
#include "timing/branch_predictor.hpp"
#include "timing/cost.hpp"

namespace coldcache {

struct MachineConfig {
    Features features;
    CoreTiming timing;
    HierarchyConfig caches;
};

// One call in progress. A polluter is another task on the same core.
struct Task {
    static constexpr uint32_t kReturnAddress = 0xFFFFDEA0; // nothing is mapped there

    [[nodiscard]] bool has_returned() const { return pc == kReturnAddress; }

    Registers cpu;
    Scoreboard ready{};
    uint32_t pc = 0;
    uint32_t last_branch = 0;
};

class Core {
  public:
    Core(const MachineConfig& config, const std::vector<Segment>& segments);

    // Runs until the task returns, or to the end of the instruction that uses up `cycles`.
    template <typename AnyRecorder>
    Counts run(Task& task, uint64_t cycles, AnyRecorder& recorder);

    Memory& memory() { return memory_; }
    Hierarchy& caches() { return caches_; }
    BranchPredictor& predictor() { return predictor_; }
    void idle(uint64_t cycles) { now_ += cycles; }
    [[nodiscard]] bool saw_unaligned_word() const { return saw_unaligned_word_; }

  private:
    struct alignas(64) Decoded {
        uint32_t word;
        PlainForm plain;
        Cost cost;
        Instruction instruction;
    };

    template <typename AnyRecorder>
    void loop(Task& task, uint64_t until, AnyRecorder& recorder);
    uint64_t await_operands(const Decoded& decoded, const Task& task, uint64_t now);
    template <typename AnyRecorder>
    uint64_t run_plain(const Decoded& decoded, Task& task, uint64_t now, Bus<AnyRecorder>& bus);
    template <typename AnyRecorder>
    uint64_t run_general(const Decoded& decoded, Task& task, uint64_t now, Bus<AnyRecorder>& bus,
                         AnyRecorder& recorder);
    uint32_t skip(const Instruction& in, uint32_t pc);
    uint32_t predicted_cycles(uint32_t pc, bool is_taken);
    [[nodiscard]] Decoded decode(uint32_t word) const;

    const MachineConfig& config_;
    Counts counts_;
    Memory memory_;
    Hierarchy caches_;
    BranchPredictor predictor_;
    // Indexed by low address bits, and checked against the word in memory. So neither a collision
    // nor code that changes itself can make it wrong.
    std::vector<Decoded> decoded_;
    uint64_t now_ = 256; // later than any Cost::lead, so that a new task's registers are ready
    bool saw_unaligned_word_ = false;
};

} // namespace coldcache
