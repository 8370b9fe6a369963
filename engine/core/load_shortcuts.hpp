// Where recently loaded lines are, in the host's memory and in the caches. With one, a load that
// hits needs a single look-up.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "cache/hierarchy.hpp"
#include "memory/memory.hpp"

namespace coldcache {

struct alignas(32) LoadShortcut {
    template <typename Value>
    [[nodiscard]] COLDCACHE_INLINE Value read(uint32_t address) const {
        Value value;
        std::memcpy(&value, page + address % Memory::kPageBytes, sizeof value);
        return value;
    }

    // An evicted line takes another number, so nothing here ever needs to be invalidated.
    [[nodiscard]] COLDCACHE_INLINE bool is_resident() const { return line->number == number; }

    uint32_t span = ~0U; // its address over the span's size
    CacheId cache = CacheId::None;
    bool only_counts = false; // a hit in the main cache, whose policy takes no notice of it
    uint64_t number = 0;
    Line* line = nullptr;
    const uint8_t* page = nullptr;
};

class LoadShortcuts {
  public:
    [[nodiscard]] COLDCACHE_INLINE LoadShortcut* find(uint32_t address) {
        LoadShortcut& known = shortcuts_[address / kSpanBytes % kEntries];
        return rarely(known.span != address / kSpanBytes) ? nullptr : &known;
    }

    COLDCACHE_INLINE void add(uint32_t address, const Access& load, const uint8_t* page,
                              Hierarchy& caches) {
        if (load.line != nullptr && caches.line_bytes() >= kSpanBytes) {
            const bool only_counts = load.cache == CacheId::Dcache &&
                                     !caches.cache(CacheId::Dcache).config().policy.reads_last_used;
            shortcuts_[address / kSpanBytes % kEntries] = {
                address / kSpanBytes, load.cache, only_counts, load.line->number, load.line, page};
        }
    }

  private:
    static constexpr uint32_t kSpanBytes = 32; // shorter lines go without
    static constexpr uint32_t kEntries = 1024;

    std::array<LoadShortcut, kEntries> shortcuts_{};
};

} // namespace coldcache
