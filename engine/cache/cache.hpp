// The tags of one set-associative cache. It holds no data and knows no costs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cache/policy.hpp"
#include "support/bits.hpp"

namespace coldcache {

struct CacheConfig {
    uint32_t sets = 0; // 0 if the machine has no such cache
    uint32_t ways = 0;
    Policy policy;
    bool write_allocate = false;
};

class Cache {
  public:
    struct Fill {
        Line& line;
        unsigned evicted_dirty_halves;
    };

    explicit Cache(const CacheConfig& config);
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;
    ~Cache() = default;

    [[nodiscard]] const CacheConfig& config() const { return config_; }
    [[nodiscard]] bool exists() const { return config_.sets != 0; }

    // Uses a line if it is resident. A hash table makes this O(1) at any associativity.
    COLDCACHE_INLINE Line* find(uint64_t number) {
        for (Line* line = bucket(number); line != nullptr; line = line->next_in_bucket) {
            if (!rarely(line->number != number)) {
                use(*line);
                return line;
            }
        }
        return nullptr;
    }

    void use(Line& line) {
        if (rarely(config_.policy.reads_last_used)) {
            line.last_used = ++uses_;
        }
    }

    // Brings in an absent line, to an empty way if its set has one.
    COLDCACHE_INLINE Fill fill(uint64_t number) {
        const uint32_t index = set_of(number);
        Set& set = sets_[index];
        if (rarely(set.fills == 0)) {
            used_sets_.push_back(index);
        }
        Line& line = set.fills < set.ways ? set.unlocked[set.fills] : evict(index);
        ++set.fills;
        const unsigned dirty_halves = (line.dirty_halves & 1U) + (line.dirty_halves >> 1U);
        remove(line);
        insert(line, number);
        return {line, dirty_halves};
    }

    // Pins lines for good, and takes at least `whole_ways` from every set. Call it first.
    void lock(const std::vector<uint64_t>& numbers, uint32_t whole_ways);

    // Drops a line if it is resident. LRU refills its way first; other policies keep their order.
    void invalidate(uint64_t number);

    // Empties the unlocked ways, and returns how many were dirty.
    uint32_t flush();

    // Flushes, and makes all later random choices depend on `seed` alone.
    void restart(uint64_t seed);

    // Prime+Probe: fills the unlocked ways with foreign lines, and counts each set's losses.
    void prime();
    void probe(uint32_t* lost_in_each_set) const;

  private:
    struct Set {
        Line* unlocked; // the locked ways come before these
        uint32_t ways;  // unlocked ones
        uint64_t fills;
    };

    Line*& bucket(uint64_t number) { return buckets_[(number * kGoldenRatio) >> bucket_shift_]; }
    Line& evict(uint32_t index);

    [[nodiscard]] uint32_t set_of(uint64_t number) const {
        const uint32_t mask = config_.sets - 1;
        return rarely((config_.sets & mask) != 0) ? number % config_.sets : number & mask;
    }

    COLDCACHE_INLINE void insert(Line& line, uint64_t number) {
        Line*& head = bucket(number);
        line = {number, 0, head, 0};
        head = &line;
        use(line);
    }

    COLDCACHE_INLINE void remove(Line& line) {
        if (line.number == Line::kNoNumber) {
            return;
        }
        Line** link = &bucket(line.number);
        while (rarely(*link != &line)) {
            link = &(*link)->next_in_bucket;
        }
        *link = line.next_in_bucket;
        line = {};
    }

    CacheConfig config_;
    std::vector<Line> lines_;
    std::vector<Set> sets_;
    std::vector<uint32_t> used_sets_; // so that a flush costs only as much as was filled
    std::vector<Line*> buckets_;
    unsigned bucket_shift_;
    uint64_t uses_ = 0;
    uint64_t seed_ = 0;
};

} // namespace coldcache
