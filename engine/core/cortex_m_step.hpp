// One instruction on a Cortex-M3 or M4: its meaning and its timing together.
#pragma once

#include "core/cortex_m.hpp"
#include "core/pipeline.hpp"

namespace coldcache {

template <typename AnyRecorder>
struct CortexMPort {
    struct Progress {};

    uint32_t read(uint32_t address, uint16_t bytes, uint32_t /*beat*/) {
        return hardware.read(address, bytes, time(EventKind::Load, address, bytes));
    }

    void write(uint32_t address, uint16_t bytes, uint32_t /*beat*/, uint32_t value) {
        hardware.write(address, bytes, value, time(EventKind::Store, address, bytes));
        if (rarely(hardware.devices.at(address) != nullptr)) {
            task.cortex_m.modes = hardware.flash.take_modes(hardware.memory);
        }
    }

    static void next_piece() {}

    // Returns when its data moves.
    uint64_t time(EventKind kind, uint32_t address, uint16_t bytes) {
        const Access access =
            pipeline.access(hardware.place_of(address), address, kind == EventKind::Store);
        recorder.add(kind, address, bytes, access.ready_at, access);
        return hardware.now + task.cortex_m.times[CortexMState::kLoadStore];
    }

    Hardware& hardware;
    AnyRecorder& recorder;
    Task& task;
    CortexM<Flash>& pipeline;
    Progress progress;
};

template <typename AnyRecorder>
void step_cortex_m(const Instruction& in, const Cost& cost, Hardware& hardware, Task& task,
                   AnyRecorder& recorder) {
    hardware.resume_pipeline(task);
    CortexM pipeline(hardware, task.cortex_m, hardware.flash);
    const bool is_skipped = condition_holds(in, task.cpu) == 0;
    const bool is_cached =
        hardware.place_of(task.pc) == Place::Flash && task.cortex_m.modes.caches(true);
    recorder.begin(in, task, {0, 0, is_cached ? hardware.config.flash.code_cache : kNoCache});
    pipeline.issue(in, is_skipped);
    uint32_t cycles = cost.cycles;
    if (!is_skipped) {
        cycles += time_operands(in, cost, task, hardware.config.timing, recorder);
        task.cpu.set(kPc, in.pc_value(task.pc));
        Bus<CortexMPort<AnyRecorder>> bus{{hardware, recorder, task, pipeline, {}}};
        execute<AnyOperation>(in, task.cpu, bus);
    }
    if (!is_skipped && bit(in.writes, kPc)) {
        hardware.check_branch_target(task.cpu.get(kPc));
        task.last_branch = task.pc;
    }
    cycles = pipeline.retire(in, cycles, task.cpu.get(kPc));
    if (rarely(hardware.counts.profile != nullptr)) {
        hardware.counts.profile->add_runs(task.pc, 1, 0);
        hardware.counts.attribute(Count::IssueCycles, uint64_t{cycles} - pipeline.stalls);
    }
    recorder.end(cycles, pipeline.has_missed_a_fetch);
    hardware.now += cycles;
    ++hardware.counts[Count::Instructions];
    task.pc = task.cortex_m.pc;
    task.it = in.next_it;
}

} // namespace coldcache
