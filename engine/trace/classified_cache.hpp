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
    bool use(uint64_t number, bool allocates) {
        if (const auto place = places_.find(number); place != places_.end()) {
            order_.splice(order_.begin(), order_, place->second);
            return true;
        }
        if (allocates && order_.size() < capacity_) {
            order_.push_front(number);
            places_.emplace(number, order_.begin());
        } else if (allocates) { // The victim's nodes are used again, to spare the allocator.
            auto victim = places_.extract(order_.back());
            order_.splice(order_.begin(), order_, victim.mapped());
            victim.key() = order_.front() = number;
            places_.insert(std::move(victim));
        }
        return false;
    }

    void invalidate(uint64_t number) {
        if (const auto place = places_.extract(number)) {
            order_.erase(place.mapped());
        }
    }

    void flush() { *this = RecentLines(capacity_); }

  private:
    size_t capacity_;
    std::list<uint64_t> order_; // the most recent first
    std::unordered_map<uint64_t, std::list<uint64_t>::iterator> places_;
};

class ClassifiedCache {
  public:
    ClassifiedCache(const CacheConfig& config, uint64_t seed)
        : cache_(config, Placement::Lazy), recent_(size_t{config.sets} * config.ways) {
        // As a trial begins, so that random replacement makes the same choices.
        cache_.restart(seed);
        cache_.flush();
    }

    void access(uint64_t number, bool is_store) {
        ++tally.accesses;
        if (number != newest_) {
            access_another(number, !is_store || cache_.config().write_allocate);
        }
    }

    // The next miss to an invalidated line is compulsory again, as in Dinero IV.
    void invalidate(uint64_t number) {
        cache_.invalidate(number);
        recent_.invalidate(number);
        if (const auto group = filled_.find(number / kGroupLines); group != filled_.end()) {
            group->second.reset(number % kGroupLines);
        }
        newest_ = Line::kNoNumber;
    }

    void flush() {
        cache_.flush();
        recent_.flush();
        filled_ = decltype(filled_)(); // clear() would visit every bucket, at every flush.
        newest_ = Line::kNoNumber;
    }

    Tally tally;

  private:
    static constexpr uint64_t kGroupLines = 256;

    void access_another(uint64_t number, bool allocates) {
        if (cache_.config().sets == 0) {
            return;
        }
        const bool is_recent = recent_.use(number, allocates);
        if (cache_.knows_too_many()) {
            cache_.forget_absent_lines();
        }
        Line& line = cache_.line(number);
        const bool is_resident = cache_.hits(line);
        const bool is_held_by_both = allocates || (is_recent && is_resident);
        newest_ = is_held_by_both && cache_.tracks() != Tracks::EveryUse ? number : Line::kNoNumber;
        if (is_resident) {
            return;
        }
        if (!allocates) {
            ++tally.write_arounds;
            return;
        }
        cache_.fill(line);
        auto was_filled = filled_[number / kGroupLines][number % kGroupLines];
        ++(!was_filled ? tally.compulsory : is_recent ? tally.conflict : tally.capacity);
        was_filled = true;
    }

    Cache cache_;
    RecentLines recent_;
    // A bit for each line ever filled, so memory grows with the footprint and not with the trace.
    std::unordered_map<uint64_t, std::bitset<kGroupLines>> filled_;
    uint64_t newest_ = Line::kNoNumber; // using it again would change neither cache
};

} // namespace coldcache::trace
