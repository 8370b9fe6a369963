// It runs blocks for their effect alone, and then times their trace. What is watched, lies in
// writable memory or is near the end of its time runs one instruction after another.
#include "core/cortex_m_step.hpp"
#include "fast/fast_core.hpp"
#include "fast/timing_memo.hpp"

namespace coldcache {
namespace {

// Blocks go by a clock of their own, on which an instruction takes its cost and never stalls.
constexpr uint64_t kMostTicksInATrace = 4096;
constexpr size_t kMostEntriesInATick = 4; // the three pieces of an unaligned load, and its jump

class CortexMCore final : public FastCore, Tracer {
  public:
    CortexMCore(const MachineConfig& config, const std::vector<Segment>& segments,
                Translator translate)
        : FastCore(config, segments, translate),
          entries_(kMostEntriesInATick * kMostTicksInATrace + 1),
          memos_{TimingMemo(hardware_, decoded_), TimingMemo(hardware_, decoded_)} {
        // Three pieces and six fetches, each of which may wait for a prefetch too, and a refill.
        most_cycles_in_a_tick_ =
            18 * (hardware_.flash.most_wait_states() + config.flash.lookup_cycles + 2) + 8;
        hardware_.tracer = this;
    }

  private:
    void run_until(uint64_t until, Task& task, const Watchers& watchers) override {
        const auto [recorder, coverage, profile] = watchers;
        hardware_.forget_absent_data();
        blocks_.choose({nullptr, coverage, nullptr});
        NoRecorder nobody;
        while (!hardware_.stops_at(task.pc) && hardware_.now < until) {
            if (recorder == nullptr && profile == nullptr && run_blocks(until, task, coverage)) {
                return;
            }
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            recorder != nullptr ? interpret_to_jump(until, task, *recorder)
                                : interpret_to_jump(until, task, nobody);
        }
    }

    template <typename AnyRecorder>
    void interpret_to_jump(uint64_t until, Task& task, AnyRecorder& recorder) {
        uint32_t pc = task.pc;
        do {
            const Decoded& decoded = decoded_.at(pc, hardware_.encoded(pc, task.it));
            step_cortex_m(decoded.instruction, decoded.cost, hardware_, task, recorder);
            pc += decoded.instruction.length;
        } while (task.pc == pc && !hardware_.stops_at(pc) && hardware_.now < until);
    }

    // As many as surely start before `until`. Returns whether that was any.
    bool run_blocks(uint64_t until, Task& task, Coverage* coverage) {
        const uint64_t ticks =
            std::min(kMostTicksInATrace, (until - hardware_.now) / most_cycles_in_a_tick_);
        hardware_.resume_pipeline(task);
        hardware_.trace = entries_.data();
        real_time_ = std::exchange(hardware_.now, 0);
        do {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
        } while (blocks_.run(ticks, task) && !hardware_.stops_at(task.pc));
        const bool has_run = hardware_.now != 0;
        if (has_run) {
            *hardware_.trace++ = {task.pc, TraceEntry::kStop, 0};
            catch_up(task);
        }
        hardware_.now = real_time_;
        return has_run;
    }

    uint64_t catch_up(Task& task) override {
        real_time_ += memos_.at(hardware_.space)
                          .time(task.cortex_m, entries_.data(),
                                std::exchange(hardware_.trace, entries_.data()));
        return real_time_ + task.cortex_m.times[CortexMState::kLoadStore];
    }

    std::vector<TraceEntry> entries_;
    std::array<TimingMemo, 2> memos_; // for each address space
    uint64_t most_cycles_in_a_tick_;
    uint64_t real_time_ = 0; // at the end of the last instruction that has been timed
};

} // namespace

std::unique_ptr<Core> make_cortex_m_core(const MachineConfig& config,
                                         const std::vector<Segment>& segments,
                                         Translator translate) {
    return std::make_unique<CortexMCore>(config, segments, translate);
}

} // namespace coldcache
