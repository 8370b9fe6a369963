// A machine's levels, and the two address maps that lead to them.
#pragma once

#include <algorithm>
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
    Hierarchy(const HierarchyConfig& config, Placement placement, Ledger& counts)
        : memory(config.memory, counts), code(config.code), data(config.data) {
        for (const LevelConfig& own : config.caches) {
            caches.push_back(&levels_.at(own.id).emplace(own, placement, level(own.next), counts));
        }
        for (const uint8_t id : {code.elsewhere, data.elsewhere}) {
            if (id != kNoCache) {
                main_caches.push_back(cache(id));
            }
        }
    }

    // Null for kNoCache.
    COLDCACHE_INLINE CacheLevel* cache(uint8_t id) {
        std::optional<CacheLevel>& place = levels_[id];
        return place ? &*place : nullptr;
    }

    COLDCACHE_INLINE Level& level(uint8_t id) {
        CacheLevel* const found = cache(id);
        return found == nullptr ? static_cast<Level&>(memory) : *found;
    }

    // The rest take no time, and count nothing.

    void restart(uint64_t seed) {
        for (CacheLevel* const level : caches) {
            level->tags.restart(mix(seed, level->config.id));
        }
        memory.drain();
    }

    // Returns how many lines were dirty.
    uint32_t flush(const std::vector<uint8_t>& spared_ids) {
        uint32_t dirty_lines = 0;
        for (CacheLevel* const level : caches) {
            if (std::count(spared_ids.begin(), spared_ids.end(), level->config.id) == 0) {
                dirty_lines += level->tags.flush();
            }
        }
        memory.drain();
        return dirty_lines;
    }

    void touch(const std::vector<uint32_t>& addresses) {
        for (const uint32_t address : addresses) {
            if (CacheLevel* const level = cache(data.at(address))) {
                level->touch(address);
            }
        }
    }

    // Null stops it.
    void count_fills_in(Fills* fills) {
        for (CacheLevel* const level : caches) {
            level->fills = fills;
        }
    }

    MainMemory memory;
    AddressMap code, data;
    std::vector<CacheLevel*> caches;
    // Where the two maps lead by default, code first. Any program can use them, so they are the
    // ones that an attacker shares.
    std::vector<CacheLevel*> main_caches;

  private:
    // They are part of this object, so that host code can reach them all from one register.
    std::array<std::optional<CacheLevel>, 8> levels_;
};

} // namespace coldcache
