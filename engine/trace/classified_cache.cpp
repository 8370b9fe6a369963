#include "trace/classified_cache.hpp"

#include <utility>

namespace coldcache::trace {

bool RecentLines::use(uint64_t number, bool allocates) {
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

void RecentLines::invalidate(uint64_t number) {
    if (const auto place = places_.extract(number)) {
        order_.erase(place.mapped());
    }
}

void RecentLines::flush() {
    *this = RecentLines(capacity_);
}

ClassifiedCache::ClassifiedCache(const CacheConfig& config, uint64_t seed)
    : cache_(config, Placement::Lazy), recent_(size_t{config.sets} * config.ways) {
    // As a trial begins, so that random replacement makes the same choices.
    cache_.restart(seed);
    cache_.flush();
}

void ClassifiedCache::access_another(uint64_t number, bool allocates) {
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
        ++tally_.write_arounds;
        return;
    }
    cache_.fill(line);
    auto was_filled = filled_[number / kGroupLines][number % kGroupLines];
    ++(!was_filled ? tally_.compulsory : is_recent ? tally_.conflict : tally_.capacity);
    was_filled = true;
}

void ClassifiedCache::invalidate(uint64_t number) {
    cache_.invalidate(number);
    recent_.invalidate(number);
    if (const auto group = filled_.find(number / kGroupLines); group != filled_.end()) {
        group->second.reset(number % kGroupLines);
    }
    newest_ = Line::kNoNumber;
}

void ClassifiedCache::flush() {
    cache_.flush();
    recent_.flush();
    filled_ = decltype(filled_)(); // clear() would visit every bucket, at every flush.
    newest_ = Line::kNoNumber;
}

} // namespace coldcache::trace
