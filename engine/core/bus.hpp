// The bus of isa/transfers.hpp: data from memory, time from the caches, and a word to the recorder.
#pragma once

#include <utility>

#include "cache/hierarchy.hpp"
#include "core/recorder.hpp"
#include "memory/memory.hpp"

namespace coldcache {

template <typename AnyRecorder>
class Bus {
  public:
    Bus(Memory& memory, Hierarchy& caches, AnyRecorder& recorder, bool& saw_unaligned_word)
        : memory_(memory), caches_(caches), recorder_(recorder),
          saw_unaligned_word_(saw_unaligned_word) {}

    void begin(uint64_t now) {
        issued_at_ = now;
        stall_ = 0;
    }

    // Since `begin`.
    [[nodiscard]] uint64_t stall() const { return stall_; }

    template <typename Value>
    COLDCACHE_INLINE Value load(uint32_t address, uint32_t beat) {
        const auto value = memory_.load<Value>(address);
        record(EventKind::Load, address, sizeof value, caches_.load(address, now(beat)));
        return value;
    }

    template <typename Value>
    COLDCACHE_INLINE void store(uint32_t address, Value value, uint32_t beat) {
        memory_.store(address, value);
        const Access access = caches_.store(address, sizeof value, beat != 0, now(beat));
        record(EventKind::Store, address, sizeof value, access);
    }

    void preload(uint32_t address) {
        if (memory_.is_mapped(address)) {
            load<uint8_t>(address, 0);
        }
    }

    void note_unaligned_word() { saw_unaligned_word_ = true; }

  private:
    [[nodiscard]] uint64_t now(uint32_t beat) const { return issued_at_ + stall_ + beat; }

    COLDCACHE_INLINE void record(EventKind kind, uint32_t address, uint8_t size, Access access) {
        stall_ += access.stall;
        recorder_.add(kind, address, size, access);
    }

    Memory& memory_;
    Hierarchy& caches_;
    AnyRecorder& recorder_;
    bool& saw_unaligned_word_;
    uint64_t issued_at_ = 0;
    uint64_t stall_ = 0;
};

} // namespace coldcache
