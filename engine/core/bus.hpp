// The bus of isa/transfers.hpp: data from memory, time from the caches, and a word to the recorder.
#pragma once

#include "core/hardware.hpp"
#include "core/recorder.hpp"

namespace coldcache {

template <typename AnyRecorder>
class Bus {
  public:
    Bus(Hardware& hardware, AnyRecorder& recorder) : hardware_(hardware), recorder_(recorder) {}

    void begin(uint64_t now) {
        issued_at_ = now;
        stall_ = 0;
    }

    // Since `begin`.
    [[nodiscard]] uint64_t stall() const { return stall_; }

    template <typename Value>
    COLDCACHE_INLINE Value load(uint32_t address, uint32_t beat) {
        const LoadShortcut* const known = hardware_.load_shortcuts.find(address);
        if (rarely(known == nullptr) || rarely(!known->is_resident())) {
            return load_afresh<Value>(address, beat);
        }
        recorder_.add(EventKind::Load, address, sizeof(Value), {0, known->cache});
        if (rarely(!known->only_counts)) {
            hardware_.caches.hit(known->cache, *known->line);
        } else {
            ++hardware_.counts[Count::DcacheAccesses];
        }
        return known->read<Value>(address);
    }

    template <typename Value>
    COLDCACHE_INLINE void store(uint32_t address, Value value, uint32_t beat) {
        hardware_.memory.store(address, value);
        const Access access = hardware_.caches.store(address, sizeof value, beat != 0, now(beat));
        record(EventKind::Store, address, sizeof value, access);
    }

    void preload(uint32_t address) {
        if (hardware_.memory.is_mapped(address)) {
            load<uint8_t>(address, 0);
        }
    }

    void note_unaligned_word() { hardware_.saw_unaligned_word = true; }

  private:
    template <typename Value>
    [[gnu::noinline]] Value load_afresh(uint32_t address, uint32_t beat) {
        const uint8_t* const page = hardware_.memory.readable_page(address);
        const Access access = hardware_.caches.load(address, now(beat));
        hardware_.load_shortcuts.add(address, access, page, hardware_.caches);
        record(EventKind::Load, address, sizeof(Value), access);
        Value value;
        std::memcpy(&value, page + address % Memory::kPageBytes, sizeof value);
        return value;
    }

    [[nodiscard]] uint64_t now(uint32_t beat) const { return issued_at_ + stall_ + beat; }

    COLDCACHE_INLINE void record(EventKind kind, uint32_t address, uint8_t size, Access access) {
        stall_ += access.stall;
        recorder_.add(kind, address, size, access);
    }

    Hardware& hardware_;
    AnyRecorder& recorder_;
    uint64_t issued_at_ = 0;
    uint64_t stall_ = 0;
};

} // namespace coldcache
