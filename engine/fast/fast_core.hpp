// The core that users get. It runs blocks where it can, and otherwise interprets decoded words.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "core/core.hpp"
#include "fast/block.hpp"

namespace coldcache {

class FastCore final : public Core {
  public:
    // With no translator, no host code is made.
    FastCore(const MachineConfig& config, const std::vector<Segment>& segments,
             Translator translate);

    Hardware& hardware() override { return hardware_; }

  private:
    static constexpr unsigned kRecentBlockBits = 12;

    void run_until(uint64_t until, Task& task, Recorder* recorder, Coverage* coverage) override;
    template <typename AnyRecorder>
    void interpret_one_fetch(uint64_t until, Task& task, AnyRecorder& recorder);
    Block& block_at(uint32_t pc);
    Block& find_or_make_block(uint32_t pc);

    FastHardware hardware_;
    Translator translate_;
    // Indexed by low address bits, and checked against the word in memory. So neither a collision
    // nor code that changes itself can make it wrong.
    std::vector<Decoded> decoded_;
    std::unordered_map<uint32_t, Block> blocks_;
    std::array<Block*, 1 << kRecentBlockBits> recent_blocks_{};
};

} // namespace coldcache
