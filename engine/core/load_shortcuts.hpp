// Where recently loaded lines are, in the host's memory and in the caches. With one, a load that
// hits needs a single look-up.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "cache/hierarchy.hpp"
#include "memory/memory.hpp"

namespace coldcache {

struct LoadShortcut {
    static constexpr uint32_t kSpanBytes = 32; // shorter lines go without

    // Also false for an address that is not aligned.
    template <typename Value>
    [[nodiscard]] COLDCACHE_INLINE bool covers(uint32_t address) const {
        return (address & ~(kSpanBytes - sizeof(Value))) == start;
    }

    template <typename Value>
    [[nodiscard]] COLDCACHE_INLINE Value read(uint32_t address) const {
        Value value;
        std::memcpy(&value, bytes + address % kSpanBytes, sizeof value);
        return value;
    }

    // An evicted line takes another number, so nothing here ever needs to be invalidated.
    [[nodiscard]] bool is_resident() const { return line->number == number; }

    // Whether a load hits in the main cache, and its policy takes no notice of that.
    [[nodiscard]] COLDCACHE_INLINE bool only_counts() const { return line->number == quiet_number; }

    uint32_t start = kSpanBytes / 2; // no span starts there
    uint32_t number = 0;
    uint32_t quiet_number = 0;
    CacheId cache = CacheId::None;
    Line* line = nullptr;
    const uint8_t* bytes = nullptr;
};

class LoadShortcuts {
  public:
    static constexpr size_t kEntries = 1024;

    // The only one that may cover this address.
    COLDCACHE_INLINE LoadShortcut& operator[](uint32_t address) {
        return shortcuts_[address / kSpanBytes % kEntries];
    }

    void add(uint32_t address, const Access& load, Memory& memory, Hierarchy& caches) {
        if (load.line == nullptr || caches.line_bytes() < kSpanBytes) {
            return;
        }
        const uint32_t start = address & -kSpanBytes;
        const uint32_t number = load.line->number;
        const bool is_quiet = load.cache == CacheId::Dcache &&
                              !caches.cache(load.cache).config().policy.reads_last_used;
        (*this)[address] = {start,      number,    is_quiet ? number : ~0U,
                            load.cache, load.line, memory.data(start)};
    }

  private:
    static constexpr uint32_t kSpanBytes = LoadShortcut::kSpanBytes;

    std::array<LoadShortcut, kEntries> shortcuts_{};
};

} // namespace coldcache
