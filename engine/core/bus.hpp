// The bus of isa/addressing.hpp, for one instruction: it aligns addresses, keeps the time, and
// tells the recorder.
#pragma once

#include "core/recorder.hpp"
#include "isa/addressing.hpp"
#include "support/fault.hpp"

namespace coldcache {

// For a word that comes after its load has ended. Returns when the core may go on.
[[gnu::noinline]] inline uint64_t defer(Hardware& hardware, Task& task, const Cost& cost,
                                        uint32_t beat, Access access) {
    uint32_t rest = cost.loaded;
    for (uint32_t earlier = 0; earlier < beat; ++earlier) {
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
struct Bus {
    COLDCACHE_INLINE uint32_t load(uint32_t address, uint16_t bytes, Unaligned unaligned,
                                   uint32_t beat) {
        const Request request{align(address, bytes, unaligned), bytes, Purpose::Load};
        uint32_t value = 0;
        Access access = hardware.load(request, value, now + beat);
        if (rarely(access.data_delay != 0)) {
            access.ready_at = defer(hardware, task, cost, beat, access);
            has_deferred = true;
        }
        finish(EventKind::Load, request, beat, access);
        return unaligned == Unaligned::Rotates ? rotate_right(value, 8 * address) : value;
    }

    COLDCACHE_INLINE void store(uint32_t address, uint16_t bytes, Unaligned unaligned,
                                uint32_t beat, uint32_t value) {
        const uint8_t flags = beat == 0 ? 0 : Request::kSequential;
        const Request request{align(address, bytes, unaligned), bytes, Purpose::Store, flags};
        finish(EventKind::Store, request, beat, hardware.store(request, value, now + beat));
    }

    void preload(uint32_t address) {
        if (hardware.memory.is_mapped(address)) {
            load(address, 1, Unaligned::Faults, 0);
        }
    }

    static void require_alignment(uint32_t address, uint32_t bytes) {
        if (rarely(address % bytes != 0)) {
            throw Fault("unaligned", address);
        }
    }

    static void refuse(Cause cause) { throw Fault(cause); }

    AnyHardware& hardware;
    AnyRecorder& recorder;
    Task& task;
    const Cost& cost;
    uint64_t now;             // when the instruction issued, plus its stalls so far
    uint8_t cache = kNoCache; // of its last access
    bool has_deferred = false;

  private:
    COLDCACHE_INLINE uint32_t align(uint32_t address, uint32_t bytes, Unaligned unaligned) {
        if (rarely((address & (bytes - 1)) != 0)) {
            if (unaligned == Unaligned::Faults) {
                throw Fault("unaligned", address);
            }
            hardware.saw_unaligned_word = true;
        }
        return address & -bytes;
    }

    COLDCACHE_INLINE void finish(EventKind kind, Request request, uint32_t beat, Access access) {
        const uint64_t stall = access.ready_at - (now + beat);
        now += stall;
        cache = access.cache;
        recorder.add(kind, request.address, request.bytes, stall, access);
    }
};

} // namespace coldcache
