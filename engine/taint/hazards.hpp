// Could an instruction take another time when it is skipped? The answer holds whatever the caches
// have: it counts the fewest cycles since each result, and a stall only adds to those.
#pragma once

#include "core/cortex_m.hpp"

namespace coldcache {

class Hazards {
  public:
    explicit Hazards(const MachineConfig& config) : config_(config) {}

    void clear() {
        ready_ = {};
        loading_ = 0;
        follows_a_transfer_ = false;
    }

    // For one that neither jumps nor reaches memory.
    [[nodiscard]] bool costs_the_same_if_skipped(const Instruction& in, const Cost& cost) const {
        if (in.timing != TimingClass::Alu || cost.cycles != cost.skipped_cycles) {
            return false;
        }
        if (config_.pipeline == PipelineKind::CortexM) {
            return !follows_a_transfer_ && !bit(in.writes, kLr); // skipped, it would go under that
        }
        // A skipped instruction waits for nothing. A later one may wait for either of two results.
        for (uint32_t used = bits(in.reads | in.writes, kLr, 0); used != 0; used &= used - 1) {
            const unsigned number = lowest_one(used);
            const bool is_awaited = bit(in.reads, number) || config_.timing.multiply_overlaps;
            const uint32_t early = number == in.rm ? cost.shifter_delay : 0;
            const uint64_t ready = ready_[number];
            if (bit(loading_, number) || (is_awaited && ready + early > now_) ||
                (bit(in.writes, number) &&
                 ready + config_.timing.shifted_operand_delay > now_ + cost.cycles)) {
                return false;
            }
        }
        return cost.hazard_cycles <= 1;
    }

    // Whether it would wait for one of these registers, had the instruction before written them.
    [[nodiscard]] bool waits_for(uint32_t registers, const Instruction& in,
                                 const Cost& cost) const {
        if (config_.pipeline == PipelineKind::CortexM) {
            return (CortexM<Flash>::address_registers(in) & registers) != 0;
        }
        return cost.shifter_delay != 0 && bit(registers, in.rm);
    }

    void skip() {
        ++now_;
        follows_a_transfer_ = false;
    }

    // `is_certain` if every run executes it.
    void issue(const Instruction& in, const Cost& cost, bool is_certain) {
        for (uint32_t read = is_certain ? cost.sources : 0; read != 0; read &= read - 1) {
            ready_[lowest_one(read)] = std::min(ready_[lowest_one(read)], now_);
        }
        now_ += is_certain ? cost.cycles : 1;
        const uint32_t latency =
            cost.delay + (cost.overlaps ? cost.overlapped_cycles + cost.most_steps : 0);
        for (const uint8_t number : {cost.result, cost.second_result}) {
            ready_[number] = std::max(ready_[number], now_ + latency);
        }
        if (config_.hierarchy.memory.fill != Fill::Blocking &&
            config_.hierarchy.memory.fill_buffers != 0) {
            loading_ = (loading_ & ~(is_certain ? in.reads | in.writes : 0)) | cost.loaded;
        }
        follows_a_transfer_ = in.accesses == 1;
    }

  private:
    const MachineConfig& config_;
    uint64_t now_ = 256; // as in Hardware
    Scoreboard ready_{};
    uint32_t loading_ = 0; // registers that a miss may not have filled yet
    bool follows_a_transfer_ = false;
};

} // namespace coldcache
