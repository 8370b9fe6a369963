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
    COLDCACHE_INLINE Value load(uint32_t address) {
        const LoadShortcut& known = hardware_.load_shortcuts[address];
        if (rarely(!known.covers<Value>(address)) || rarely(!hardware_.hits_quietly(known))) {
            return load_slowly<Value>(address, 0);
        }
        recorder_.add(EventKind::Load, address, sizeof(Value), {0, CacheId::Dcache});
        ++hardware_.counts[Count::DcacheAccesses];
        return known.read<Value>(address);
    }

    template <typename Value>
    COLDCACHE_INLINE void store(uint32_t address, Value value, uint32_t beat = 0) {
        hardware_.memory.store(address, value);
        const LoadShortcut& known = hardware_.load_shortcuts[address];
        const Home home =
            known.covers<Value>(address) ? known.home() : hardware_.caches.home_of_data(address);
        const Access access =
            hardware_.caches.store(home, address, sizeof value, beat != 0, now(beat));
        record(EventKind::Store, address, sizeof value, access);
    }

    // One look-up serves all the words in a shortcut's span.
    COLDCACHE_INLINE void load_words(uint32_t first, uint32_t list, uint32_t* registers) {
        for (uint32_t address = first; list != 0;) {
            const LoadShortcut& known = hardware_.load_shortcuts[address];
            if (rarely(!known.covers<uint32_t>(address)) ||
                rarely(!hardware_.hits_quietly(known))) {
                registers[lowest_one(list)] = load_slowly<uint32_t>(address, (address - first) / 4);
                list &= list - 1;
                address += 4;
                continue;
            }
            const uint32_t span_first = address;
            do {
                recorder_.add(EventKind::Load, address, 4, {0, CacheId::Dcache});
                registers[lowest_one(list)] = known.read<uint32_t>(address);
                list &= list - 1;
                address += 4;
            } while (list != 0 && address % LoadShortcut::kSpanBytes != 0);
            hardware_.counts[Count::DcacheAccesses] += (address - span_first) / 4;
        }
    }

    void store_words(uint32_t address, uint32_t list, const uint32_t* registers) {
        for (uint32_t beat = 0; list != 0; ++beat, list &= list - 1) {
            store(address + 4 * beat, registers[lowest_one(list)], beat);
        }
    }

    void preload(uint32_t address) {
        if (hardware_.memory.is_mapped(address)) {
            load<uint8_t>(address);
        }
    }

    void note_unaligned_word() { hardware_.saw_unaligned_word = true; }

  private:
    template <typename Value>
    [[gnu::noinline]] Value load_slowly(uint32_t address, uint32_t beat) {
        const LoadShortcut& known = hardware_.load_shortcuts[address];
        const bool is_known = known.covers<Value>(address);
        const auto value =
            is_known ? known.read<Value>(address) : hardware_.memory.load<Value>(address);
        const Home home = is_known ? known.home() : hardware_.caches.home_of_data(address);
        if (!is_known) {
            hardware_.load_shortcuts.add(address, home, hardware_.memory, hardware_.caches);
        }
        const Access access = hardware_.caches.load(home, address, now(beat));
        record(EventKind::Load, address, sizeof value, access);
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
