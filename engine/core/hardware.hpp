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

    [[nodiscard]] COLDCACHE_INLINE bool hits_quietly(const LoadShortcut& known) {
        return caches.cache(CacheId::Dcache).holds(*known.quiet_line);
    }

    // Call it between blocks. Those point at lines of code, which are few and so are all kept.
    void forget_absent_data() {
        for (const CacheId id : {CacheId::Dcache, CacheId::Minicache}) {
            if (rarely(caches.cache(id).knows_too_many())) {
                caches.cache(id).forget_absent_lines();
                load_shortcuts = {};
            }
        }
    }

    const MachineConfig& config;
    Counts counts;
    Memory memory;
    Hierarchy caches;
    LoadShortcuts load_shortcuts;
    BranchPredictor predictor;
    bool saw_unaligned_word = false;
};

} // namespace coldcache
