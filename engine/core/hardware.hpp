// All the state that outlives a call.
#pragma once

#include <vector>

#include "cache/hierarchy.hpp"
#include "core/load_shortcuts.hpp"
#include "memory/memory.hpp"
#include "timing/branch_predictor.hpp"
#include "timing/cost.hpp"

namespace coldcache {

struct MachineConfig {
    Features features;
    CoreTiming timing;
    HierarchyConfig caches;
};

struct Hardware {
    Hardware(const MachineConfig& config, const std::vector<Segment>& segments)
        : config(config), memory(segments), caches(config.caches, counts),
          predictor(config.timing.branch_target_entries) {}

    const MachineConfig& config;
    Counts counts;
    Memory memory;
    Hierarchy caches;
    LoadShortcuts load_shortcuts;
    BranchPredictor predictor;
    bool saw_unaligned_word = false;
};

} // namespace coldcache
