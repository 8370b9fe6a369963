// The bus of isa/addressing.hpp, for one instruction: it aligns addresses, keeps the time, and
// tells the recorder.
#pragma once

#include "core/recorder.hpp"
#include "isa/addressing.hpp"
#include "support/fault.hpp"

namespace coldcache {

template <typename AnyHardware, typename AnyRecorder>
struct Bus {
    COLDCACHE_INLINE uint32_t load(uint32_t address, uint16_t bytes, Unaligned unaligned,
                                   uint32_t beat) {
        const Request request{align(address, bytes, unaligned), bytes, Purpose::Load};
        uint32_t value = 0;
        finish(EventKind::Load, request, beat, hardware.load(request, value, now + beat));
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

    static void refuse(Cause cause) { throw Fault(cause); }

    AnyHardware& hardware;
    AnyRecorder& recorder;
    uint64_t now;             // when the instruction issued, plus its stalls so far
    uint8_t cache = kNoCache; // of its last access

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
