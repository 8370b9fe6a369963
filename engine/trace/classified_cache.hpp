// A cache that gives each miss its cause, by the "three Cs" of Hill's model.
#pragma once

#include <bitset>
#include <cstdint>
#include <list>
#include <unordered_map>

#include "cache/cache.hpp"

namespace coldcache::trace {

// Accesses are to one line each. The three kinds of miss are line fills.
struct Tally {
    uint64_t accesses = 0;
    uint64_t compulsory = 0;    // even an infinite cache would miss
    uint64_t capacity = 0;      // a fully associative LRU cache of this size would miss
    uint64_t conflict = 0;      // the rest
    uint64_t write_arounds = 0; // stores that found no line, and filled none
};

// A fully associative LRU cache. Unlike Cache, it finds its victim without a search.
class RecentLines {
  public:
    explicit RecentLines(size_t capacity) : capacity_(capacity) {}

    // Whether the line was resident. If not, and `allocates`, it is now.
    bool use(uint64_t number, bool allocates);
    void invalidate(uint64_t number);
    void flush();

  private:
    size_t capacity_;
    std::list<uint64_t> order_; // the most recent first
    std::unordered_map<uint64_t, std::list<uint64_t>::iterator> places_;
};

class ClassifiedCache {
  public:
    ClassifiedCache(const CacheConfig& config, uint64_t seed);

    void access(uint64_t number, bool is_store) {
        ++tally_.accesses;
        if (number != newest_) {
            access_another(number, !is_store || cache_.config().write_allocate);
        }
    }

    // The next miss to an invalidated line is compulsory again, as in Dinero IV.
    void invalidate(uint64_t number);
    void flush();

    [[nodiscard]] const Tally& tally() const { return tally_; }

  private:
    static constexpr uint64_t kGroupLines = 256;

    void access_another(uint64_t number, bool allocates);

    Cache cache_;
    RecentLines recent_;
    // A bit for each line ever filled, so memory grows with the footprint and not with the trace.
    std::unordered_map<uint64_t, std::bitset<kGroupLines>> filled_;
    uint64_t newest_ = Line::kNoNumber; // using it again would change neither cache
    Tally tally_;
};

} // namespace coldcache::trace
