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
    Policy policy = nullptr;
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
                line->last_used = ++uses_;
                return line;
            }
        }
        return nullptr;
    }

    // Brings in an absent line, to an empty way if its set has one.
    Fill fill(uint64_t number);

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
        uint64_t fills = 0;
        uint32_t locked_ways = 0; // these come first
    };

    Line*& bucket(uint64_t number) { return buckets_[(number * kGoldenRatio) >> bucket_shift_]; }
    [[nodiscard]] size_t first_unlocked(uint32_t set) const;
    void insert(Line& line, uint64_t number);
    void remove(Line& line);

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
