#include "cache/cache.hpp"

#include <algorithm>
#include <stdexcept>

namespace coldcache {

Cache::Cache(const CacheConfig& config)
    : config_(config), lines_(size_t{config.sets} * config.ways), sets_(config.sets) {
    const unsigned bucket_bits = highest_one(lines_.size() | 1U) + 3;
    buckets_.resize(size_t{1} << bucket_bits);
    bucket_shift_ = 64 - bucket_bits;
    for (size_t index = 0; index < sets_.size(); ++index) {
        sets_[index] = {&lines_[index * config.ways], config.ways, 0};
    }
}

Line& Cache::evict(uint32_t index) {
    const Set& set = sets_[index];
    return set
        .unlocked[config_.policy.evict({set.unlocked, set.ways, set.fills, mix(seed_, index)})];
}

void Cache::lock(const std::vector<uint64_t>& numbers, uint32_t whole_ways) {
    const auto take_way = [](Set& set) -> Line& {
        if (set.ways <= 1) {
            throw std::invalid_argument("locking must leave one way of each set free");
        }
        --set.ways;
        return *set.unlocked++;
    };
    for (const uint64_t number : numbers) {
        insert(take_way(sets_.at(set_of(number))), number);
    }
    for (Set& set : sets_) {
        while (config_.ways - set.ways < whole_ways) {
            take_way(set);
        }
    }
}

void Cache::invalidate(uint64_t number) {
    if (Line* const line = find(number)) {
        remove(*line);
    }
}

uint32_t Cache::flush() {
    uint32_t dirty_lines = 0;
    for (const uint32_t index : used_sets_) {
        Set& set = sets_[index];
        Line* const unlocked = set.unlocked;
        const uint64_t filled = std::min<uint64_t>(set.fills, set.ways);
        for (uint64_t way = 0; way < filled; ++way) {
            dirty_lines += unlocked[way].dirty_halves != 0 ? 1 : 0;
            remove(unlocked[way]);
        }
        set.fills = 0;
    }
    used_sets_.clear();
    seed_ = mix(seed_, config_.sets);
    return dirty_lines;
}

void Cache::restart(uint64_t seed) {
    flush();
    seed_ = seed;
}

// A foreign line has no number: it takes up a way, and nothing can hit it.
void Cache::prime() {
    flush();
    for (uint32_t index = 0; index < config_.sets; ++index) {
        Set& set = sets_[index];
        Line* const unlocked = sets_[index].unlocked;
        set.fills = set.ways;
        for (uint64_t way = 0; way < set.fills; ++way) {
            unlocked[way].last_used = ++uses_;
        }
        used_sets_.push_back(index);
    }
}

void Cache::probe(uint32_t* lost_in_each_set) const {
    const auto is_taken = [](const Line& line) { return line.number != Line::kNoNumber; };
    for (uint32_t index = 0; index < config_.sets; ++index) {
        const Line* const unlocked = sets_[index].unlocked;
        const uint32_t ways = sets_[index].ways;
        const uint64_t filled = std::min<uint64_t>(sets_[index].fills, ways);
        lost_in_each_set[index] =
            (ways - filled) + std::count_if(unlocked, unlocked + filled, is_taken);
    }
}

} // namespace coldcache
