// The single-issue core: it fetches instructions and sends them down the pipeline.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/block.hpp"
#include "core/coverage.hpp"
#include "core/pipeline.hpp"

namespace coldcache {

class Core {
  public:
    Core(const MachineConfig& config, const std::vector<Segment>& segments);

    // Runs until the task returns, or to the end of the instruction that uses up `cycles`.
    // `recorder` and `coverage` may be null.
    Counts run(Task& task, uint64_t cycles, Recorder* recorder, Coverage* coverage);

    Memory& memory() { return hardware_.memory; }
    Hierarchy& caches() { return hardware_.caches; }
    BranchPredictor& predictor() { return hardware_.predictor; }
    void idle(uint64_t cycles) { now_ += cycles; }
    [[nodiscard]] bool saw_unaligned_word() const { return hardware_.saw_unaligned_word; }

  private:
    static constexpr unsigned kRecentBlockBits = 12;

    void run_unwatched(Task& task, uint64_t until, Coverage* coverage);
    template <typename AnyRecorder>
    void step_through_fetch(Task& task, uint64_t until, AnyRecorder& recorder);
    Block& find_or_make_block(uint32_t pc);

    Hardware hardware_;
    // Indexed by low address bits, and checked against the word in memory. So neither a collision
    // nor code that changes itself can make it wrong.
    std::vector<Decoded> decoded_;
    std::unordered_map<uint32_t, Block> blocks_;
    std::array<Block*, 1 << kRecentBlockBits> recent_blocks_{};
    uint64_t now_ = 256; // later than any Cost::lead, so that a new task's registers are ready
};

} // namespace coldcache
