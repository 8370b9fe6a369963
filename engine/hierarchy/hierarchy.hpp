// A machine's levels, and the two address maps that lead to them.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "hierarchy/address_map.hpp"
#include "hierarchy/cache_level.hpp"
#include "hierarchy/main_memory.hpp"

namespace coldcache {

struct HierarchyConfig {
    MemoryConfig memory;
    std::vector<LevelConfig> caches;
    AddressMap code, data;
};

class Hierarchy {
  public:
    Hierarchy(const HierarchyConfig& config, Placement placement, Counts& counts);

    // Null for kNoCache.
    COLDCACHE_INLINE CacheLevel* cache(uint8_t id) {
        std::optional<CacheLevel>& place = levels_[id];
        return place ? &*place : nullptr;
    }

    COLDCACHE_INLINE Level& level(uint8_t id) {
        return id == kNoCache ? static_cast<Level&>(memory) : *cache(id);
    }

    // The rest take no time, and count nothing.
    void restart(uint64_t seed);
    uint32_t flush(const std::vector<uint8_t>& spared_ids); // returns how many lines were dirty
    void touch(const std::vector<uint32_t>& addresses);
    void count_fills_in(Fills* fills); // null stops it

    MainMemory memory;
    const AddressMap code, data;
    std::vector<CacheLevel*> caches;
    // Where the two maps lead by default, code first. Any program can use them, so they are the
    // ones that an attacker shares.
    std::vector<CacheLevel*> main_caches;

  private:
    // They are part of this object, so that host code can reach them all from one register.
    std::array<std::optional<CacheLevel>, 8> levels_;
};

} // namespace coldcache
