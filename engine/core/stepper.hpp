// The reference: fetch, decode and run one instruction after another, and remember nothing.
#pragma once

#include "core/core.hpp"

namespace coldcache {

// The path of an aligned access.
struct ReferenceHardware : Hardware {
    using Hardware::Hardware;

    Access load(Request request, uint32_t& value, uint64_t time) {
        value = read_value(memory.data(request.address), request.bytes);
        return data_level(request.address).read(request, time);
    }

    Access store(Request request, uint32_t value, uint64_t time) {
        memory.store(request.address, request.bytes, value);
        return data_level(request.address).write(request, time);
    }
};

class Stepper final : public Core {
  public:
    Stepper(const MachineConfig& config, const std::vector<Segment>& segments)
        : hardware_(config, segments, Placement::Eager) {}

    Hardware& hardware() override { return hardware_; }

  private:
    void run_until(uint64_t until, Task& task, const Watchers& watchers) override {
        const auto [recorder, coverage, profile] = watchers;
        Recorder unread;
        while (!hardware_.stops_at(task.pc) && hardware_.now < until) {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            step(task, recorder != nullptr ? *recorder : unread);
            unread.events.clear();
        }
    }

    void step(Task& task, Recorder& recorder) {
        const uint64_t start = hardware_.now;
        const uint32_t word = read_value(hardware_.memory.code(task.pc), 4);
        const Access fetch =
            hardware_.code_level(task.pc).read({task.pc, 4, Purpose::Fetch}, start);
        const Instruction in = decode_arm(word, hardware_.config.features);
        const Cost cost = cost_of(in, hardware_.config.timing);
        if (hardware_.counts.profile != nullptr) {
            hardware_.counts.profile->add_runs(task.pc, 1, cost.cycles);
        }
        recorder.begin(in, task, fetch);
        hardware_.now = Pipeline(hardware_, task, recorder).run(in, cost, fetch.ready_at);
        recorder.end(hardware_.now - start);
        ++hardware_.counts[Count::Instructions];
    }

    ReferenceHardware hardware_;
};

} // namespace coldcache
