// What the micro-operations of a Cortex-M's block do: have their effect, and add to the trace.
#include "fast/block.hpp"

namespace coldcache {
namespace {

struct TracedPort {
    struct Progress {
        uint8_t accesses = 0;
        Place place = Place::Ram; // of the last
        bool is_split = false;
    };

    COLDCACHE_INLINE uint32_t read(uint32_t address, uint16_t bytes, uint32_t /*beat*/) {
        if (const KnownSpan* const known = note({address, bytes, Purpose::Load})) {
            return read_value(known->host(address), bytes);
        }
        return hardware.read(address, bytes, time_at(address));
    }

    COLDCACHE_INLINE void write(uint32_t address, uint16_t bytes, uint32_t /*beat*/,
                                uint32_t value) {
        if (KnownSpan* const known = note({address, bytes, Purpose::Store})) {
            hardware.memory.store(address, bytes, value);
            known->writable_in = hardware.memory.epoch();
            return;
        }
        hardware.write(address, bytes, value, time_at(address));
        if (hardware.devices.at(address) != nullptr) {
            task.cortex_m.modes = hardware.flash.take_modes(hardware.memory);
        }
    }

    void next_piece() { progress.is_split = true; }

    COLDCACHE_INLINE KnownSpan* note(Request request) {
        const auto address = static_cast<uint32_t>(request.address);
        KnownSpan* const known = hardware.known_span(request);
        progress.place = known != nullptr ? known->place : hardware.place_of(address);
        if (known == nullptr || progress.place != Place::Ram || progress.is_split) {
            *hardware.trace++ = {task.pc, TraceEntry::access(progress.accesses, progress.place),
                                 address};
        }
        ++progress.accesses;
        return known;
    }

    // Only a device needs it.
    uint64_t time_at(uint32_t address) {
        return hardware.devices.at(address) != nullptr ? hardware.tracer->catch_up(task) : 0;
    }

    FastHardware& hardware;
    Task& task;
    Progress progress;
};

template <typename Case>
void traced(MicroOp* op, Task& task, FastHardware& hardware, uint64_t origin) {
    const Instruction& in = Case::narrow(op->decoded->instruction);
    uint32_t next = op->pc + in.length;
    if (condition_holds(in, task.cpu) == 0) {
        *hardware.trace++ = {op->pc, TraceEntry::kSkip, 0};
    } else {
        if (is_timed_by_operands(in) && op->decoded->cost.most_steps != 0) {
            const uint32_t steps = operand_steps(in, task.cpu, hardware.config.timing);
            *hardware.trace++ = {op->pc, TraceEntry::steps(steps), 0};
        }
        task.pc = op->pc;
        task.cpu.set(kPc, in.pc_value(op->pc));
        Bus<TracedPort> bus{{hardware, task, {}}};
        execute<typename Case::Operation>(in, task.cpu, bus);
        op->cache = static_cast<uint8_t>(bus.progress.place);
        if (bit(in.writes, kPc)) {
            hardware.check_branch_target(next = task.cpu.get(kPc));
            *hardware.trace++ = {task.last_branch = op->pc, next, 0};
        }
    }
    if (!op->is_last) {
        return op[1].handler(op + 1, task, hardware, origin);
    }
    task.pc = next;
    task.it = in.next_it;
    hardware.now = origin + op->start + op->most_cycles;
    hardware.counts[Count::Instructions] += op->earlier + 1;
}

} // namespace

Handler traced_handler_for(const MicroOp& op) {
    Handler handler = nullptr;
    SpecialCases::visit(op.decoded->special_case,
                        [&](auto special) { handler = traced<decltype(special)>; });
    return handler;
}

} // namespace coldcache
