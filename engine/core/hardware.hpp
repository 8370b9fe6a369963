// The state of a simulation: the hardware, and each call in progress on it.
#pragma once

#include <vector>

#include "core/task.hpp"
#include "hierarchy/hierarchy.hpp"
#include "isa/decode_arm.hpp"
#include "isa/operations/system_call.hpp"
#include "memory/memory.hpp"
#include "timing/branch_predictor.hpp"
#include "timing/cost.hpp"

namespace coldcache {

struct MachineConfig {
    Features features;
    CoreTiming timing;
    HierarchyConfig hierarchy;
};

constexpr uint32_t kReturnAddress = SystemCall::kKernelEntry - 4;

// What a process has to itself, while another one runs. The fields are those of Hardware.
struct AddressSpace {
    Memory memory;
    std::vector<AddressMap::Region> regions; // of the data map
    uint32_t space;
    uint32_t until;
};

struct Hardware {
    Hardware(const MachineConfig& config, const std::vector<Segment>& segments, Placement placement)
        : config(config), hierarchy(config.hierarchy, placement, counts), memory(segments),
          predictor(config.timing.branch_target_entries) {}

    Level& code_level(uint32_t pc) { return hierarchy.level(hierarchy.code.at(pc)); }
    Level& data_level(uint32_t address) { return hierarchy.level(hierarchy.data.at(address)); }

    [[nodiscard]] bool stops_at(uint32_t pc) const {
        return pc == kReturnAddress || pc == SystemCall::kKernelEntry || pc == until;
    }

    void exchange(AddressSpace& other) {
        std::swap(memory, other.memory);
        std::swap(hierarchy.data.regions, other.regions);
        std::swap(space, other.space);
        std::swap(until, other.until);
        hierarchy.run_for(space, space != 0);
    }

    const MachineConfig& config;
    uint64_t now = 256; // later than any shifter delay, so that a new task's registers are ready
    Ledger counts;
    Hierarchy hierarchy;
    Memory memory;
    uint32_t space = 0;              // the workload's is 0, and a polluter's is 1
    uint32_t until = kReturnAddress; // where a call ends without returning; set before any run
    BranchPredictor predictor;
    bool saw_unaligned_word = false;
};

} // namespace coldcache
