// The state of a simulation: the hardware, and each call in progress on it.
#pragma once

#include <vector>

#include "hierarchy/hierarchy.hpp"
#include "isa/decode_arm.hpp"
#include "isa/registers.hpp"
#include "memory/memory.hpp"
#include "timing/branch_predictor.hpp"
#include "timing/cost.hpp"

namespace coldcache {

struct MachineConfig {
    Features features;
    CoreTiming timing;
    HierarchyConfig hierarchy;
};

struct Hardware {
    Hardware(const MachineConfig& config, const std::vector<Segment>& segments, Placement placement)
        : config(config), hierarchy(config.hierarchy, placement, counts), memory(segments),
          predictor(config.timing.branch_target_entries) {}

    Level& code_level(uint32_t pc) { return hierarchy.level(hierarchy.code.at(pc)); }
    Level& data_level(uint32_t address) { return hierarchy.level(hierarchy.data.at(address)); }

    const MachineConfig& config;
    uint64_t now = 256; // later than any shifter delay, so that a new task's registers are ready
    Counts counts;
    Hierarchy hierarchy;
    Memory memory;
    BranchPredictor predictor;
    bool saw_unaligned_word = false;
};

struct Task {
    static constexpr uint32_t kReturnAddress = 0xFFFFDEA0; // nothing is mapped there

    [[nodiscard]] bool has_returned() const { return pc == kReturnAddress; }

    Registers<uint32_t> cpu;
    Scoreboard ready{};
    uint64_t settled_at = 0; // from then on, no result so far can stall an instruction
    uint32_t pc = 0;
    uint32_t last_branch = 0;
};

} // namespace coldcache
