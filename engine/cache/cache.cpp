#include "cache/cache.hpp"

#include <algorithm>
#include <stdexcept>

namespace coldcache {

Cache::Cache(const CacheConfig& config)
    : config_(config), lines_(size_t{config.sets} * config.ways), sets_(config.sets) {
    const unsigned bucket_bits = highest_one(lines_.size() | 1U) + 3;
    buckets_.resize(size_t{1} << bucket_bits);
    bucket_shift_ = 64 - bucket_bits;
}

Cache::Fill Cache::fill(uint64_t number) {
    const uint32_t index = number % config_.sets;
    Set& set = sets_[index];
    Line* const unlocked = &lines_[first_unlocked(index)];
    const uint32_t ways = config_.ways - set.locked_ways;
    if (set.fills == 0) {
        used_sets_.push_back(index);
    }
    const bool is_full = set.fills >= ways;
    Line& line = unlocked[is_full ? config_.policy({unlocked, ways, set.fills, mix(seed_, index)})
                                  : set.fills];
    ++set.fills;
    const unsigned dirty_halves = (line.dirty_halves & 1U) + (line.dirty_halves >> 1U);
    remove(line);
    insert(line, number);
    return {line, dirty_halves};
}

void Cache::lock(const std::vector<uint64_t>& numbers, uint32_t whole_ways) {
    for (const uint64_t number : numbers) {
        if (!exists() || sets_[number % config_.sets].locked_ways + 1 >= config_.ways) {
            throw std::invalid_argument("locking must leave one way of each set free");
        }
        const uint32_t index = number % config_.sets;
        insert(lines_[first_unlocked(index)], number);
        ++sets_[index].locked_ways;
    }
    for (Set& set : sets_) {
        set.locked_ways = std::max(set.locked_ways, std::min(whole_ways, config_.ways - 1));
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
        Line* const unlocked = &lines_[first_unlocked(index)];
        const uint64_t filled = std::min<uint64_t>(set.fills, config_.ways - set.locked_ways);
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
        Line* const unlocked = &lines_[first_unlocked(index)];
        set.fills = config_.ways - set.locked_ways;
        for (uint64_t way = 0; way < set.fills; ++way) {
            unlocked[way].last_used = ++uses_;
        }
        used_sets_.push_back(index);
    }
}

void Cache::probe(uint32_t* lost_in_each_set) const {
    const auto is_taken = [](const Line& line) { return line.number != Line::kNoNumber; };
    for (uint32_t index = 0; index < config_.sets; ++index) {
        const Line* const unlocked = &lines_[first_unlocked(index)];
        const uint32_t ways = config_.ways - sets_[index].locked_ways;
        const uint64_t filled = std::min<uint64_t>(sets_[index].fills, ways);
        lost_in_each_set[index] =
            (ways - filled) + std::count_if(unlocked, unlocked + filled, is_taken);
    }
}

size_t Cache::first_unlocked(uint32_t set) const {
    return size_t{set} * config_.ways + sets_[set].locked_ways;
}

void Cache::insert(Line& line, uint64_t number) {
    Line*& head = bucket(number);
    line = {number, ++uses_, head, 0};
    head = &line;
}

void Cache::remove(Line& line) {
    if (line.number == Line::kNoNumber) {
        return;
    }
    Line** link = &bucket(line.number);
    while (*link != &line) {
        link = &(*link)->next_in_bucket;
    }
    *link = line.next_in_bucket;
    line = {};
}

} // namespace coldcache
