// The scoreboard pipeline's port to the bus: it keeps the time, and tells the recorder.
#pragma once

#include "core/bus.hpp"
#include "core/recorder.hpp"

namespace coldcache {

// For a word that comes after its load has ended. Returns when the core may go on.
[[gnu::noinline]] inline uint64_t defer(Hardware& hardware, Task& task, const Cost& cost,
                                        uint32_t beat, Access access) {
    uint32_t rest = cost.loaded;
    for (uint32_t earlier = 0; earlier < beat && rest != 1U << kPc; ++earlier) {
        rest &= rest - 1;
    }
    const uint64_t arrival = access.ready_at + access.data_delay;
    if (rest == 1U << kPc) {
        hardware.counts.add(Count::DataMissCycles, access.data_delay);
        return arrival;
    }
    if (rest != 0) { // or else it is a preload
        task.expect(lowest_one(rest), arrival - beat + cost.cycles + cost.delay,
                    hardware.config.timing.shifted_operand_delay, true);
    }
    return access.ready_at;
}

template <typename AnyHardware, typename AnyRecorder>
struct TimedPort {
    struct Progress {
        uint64_t now;             // when the instruction issued, plus its stalls so far
        uint8_t cache = kNoCache; // of its last access
        bool has_deferred = false;
    };

    COLDCACHE_INLINE uint32_t read(uint32_t address, uint16_t bytes, uint32_t beat) {
        const Request request{address, bytes, Purpose::Load};
        uint32_t value = 0;
        Access access = hardware.load(request, value, progress.now + beat);
        if (rarely(access.data_delay != 0)) {
            access.ready_at = defer(hardware, task, cost, beat, access);
            progress.has_deferred = true;
        }
        finish(EventKind::Load, request, beat, access);
        return value;
    }

    COLDCACHE_INLINE void write(uint32_t address, uint16_t bytes, uint32_t beat, uint32_t value) {
        const uint8_t flags = beat == 0 ? 0 : Request::kSequential;
        const Request request{address, bytes, Purpose::Store, flags};
        finish(EventKind::Store, request, beat,
               hardware.store(request, value, progress.now + beat));
    }

    void next_piece() {
        ++progress.now;
        hardware.counts.attribute(Count::IssueCycles, 1);
    }

    COLDCACHE_INLINE void finish(EventKind kind, Request request, uint32_t beat, Access access) {
        const uint64_t stall = access.ready_at - (progress.now + beat);
        progress.now += stall;
        progress.cache = access.cache;
        if (rarely(access.is_on_io_port) && cost.cycles == 2) {
            --progress.now;
            hardware.counts.attribute(Count::IssueCycles, -1);
        }
        recorder.add(kind, request.address, request.bytes, stall, access);
    }

    AnyHardware& hardware;
    AnyRecorder& recorder;
    Task& task;
    const Cost& cost;
    Progress progress;
};

template <typename AnyHardware, typename AnyRecorder>
using TimedBus = Bus<TimedPort<AnyHardware, AnyRecorder>>;

} // namespace coldcache
