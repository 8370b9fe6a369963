#include "hierarchy/hierarchy.hpp"

#include <algorithm>

namespace coldcache {

Hierarchy::Hierarchy(const HierarchyConfig& config, Placement placement, Counts& counts)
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

void Hierarchy::restart(uint64_t seed) {
    for (CacheLevel* const level : caches) {
        level->tags.restart(mix(seed, level->config.id));
    }
    memory.drain();
}

uint32_t Hierarchy::flush(const std::vector<uint8_t>& spared_ids) {
    uint32_t dirty_lines = 0;
    for (CacheLevel* const level : caches) {
        if (std::count(spared_ids.begin(), spared_ids.end(), level->config.id) == 0) {
            dirty_lines += level->tags.flush();
        }
    }
    memory.drain();
    return dirty_lines;
}

void Hierarchy::touch(const std::vector<uint32_t>& addresses) {
    for (const uint32_t address : addresses) {
        if (CacheLevel* const level = cache(data.at(address))) {
            level->touch(address);
        }
    }
}

void Hierarchy::count_fills_in(Fills* fills) {
    for (CacheLevel* const level : caches) {
        level->fills = fills;
    }
}

} // namespace coldcache
