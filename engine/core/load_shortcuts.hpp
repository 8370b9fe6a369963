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

    [[nodiscard]] Home home() const { return {cache, line}; }

    uint32_t start = kSpanBytes / 2; // no span starts there
    CacheId cache = CacheId::None;
    Line* line = nullptr;
    const Line* quiet_line = nullptr; // if the main cache holds this, a load needs only counting
    const uint8_t* bytes = nullptr;
};

class LoadShortcuts {
  public:
    static constexpr size_t kEntries = 1024;

    // The only one that may cover this address.
    COLDCACHE_INLINE LoadShortcut& operator[](uint32_t address) {
        return shortcuts_[address / kSpanBytes % kEntries];
    }

    void add(uint32_t address, Home home, Memory& memory, Hierarchy& caches) {
        if (caches.line_bytes() >= kSpanBytes) {
            const uint32_t start = address & -kSpanBytes;
            (*this)[address] = {start, home.cache, home.line, &caches.quiet_line(home),
                                memory.data(start)};
        }
    }

  private:
    static constexpr uint32_t kSpanBytes = LoadShortcut::kSpanBytes;

    std::array<LoadShortcut, kEntries> shortcuts_{};
};

} // namespace coldcache
