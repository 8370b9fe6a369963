// All the state that outlives a call, and the path of an aligned access through it.
#pragma once

#include <vector>

#include "hierarchy/hierarchy.hpp"
#include "isa/decode_arm.hpp"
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

    Access load(Request request, uint32_t& value, uint64_t time) {
        value = read_value(memory.data(request.address), request.bytes);
        return data_level(request.address).read(request, time);
    }

    Access store(Request request, uint32_t value, uint64_t time) {
        memory.store(request.address, request.bytes, value);
        return data_level(request.address).write(request, time);
    }

    const MachineConfig& config;
    uint64_t now = 256; // later than any shifter delay, so that a new task's registers are ready
    Counts counts;
    Hierarchy hierarchy;
    Memory memory;
    BranchPredictor predictor;
    bool saw_unaligned_word = false;
};

} // namespace coldcache
