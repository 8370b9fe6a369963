// The fewest cycles since each result, for a pipeline's rules to judge by. It holds whatever the
// caches have, as a stall only adds to those.
#pragma once

#include "taint/timing_rules.hpp"

namespace coldcache {

struct Hazards {
    explicit Hazards(const MachineConfig& config) : config(config) {}

    void clear() {
        ready = {};
        loading = 0;
        follows_a_transfer = false;
    }

    // For one that neither jumps nor reaches memory.
    [[nodiscard]] bool costs_the_same_if_skipped(const Instruction& in, const Cost& cost) const {
        return in.timing == TimingClass::Alu && cost.cycles == cost.skipped_cycles &&
               config.pipeline->rules().hides_skip(*this, in, cost);
    }

    void skip() {
        ++now;
        follows_a_transfer = false;
    }

    // `is_certain` if every run executes it.
    void issue(const Instruction& in, const Cost& cost, bool is_certain) {
        for (uint32_t read = is_certain ? cost.sources : 0; read != 0; read &= read - 1) {
            ready[lowest_one(read)] = std::min(ready[lowest_one(read)], now);
        }
        now += is_certain ? cost.cycles : 1;
        const uint32_t latency =
            cost.delay + (cost.overlaps ? cost.overlapped_cycles + cost.most_steps : 0);
        for (const uint8_t number : {cost.result, cost.second_result}) {
            ready[number] = std::max(ready[number], now + latency);
        }
        if (config.hierarchy.memory.fill != Fill::Blocking &&
            config.hierarchy.memory.fill_buffers != 0) {
            loading = (loading & ~(is_certain ? in.reads | in.writes : 0)) | cost.loaded;
        }
        follows_a_transfer = in.accesses == 1;
    }

    const MachineConfig& config;
    uint64_t now = 256; // as in Hardware
    Scoreboard ready{};
    uint32_t loading = 0; // registers that a miss may not have filled yet
    bool follows_a_transfer = false;
};

} // namespace coldcache
