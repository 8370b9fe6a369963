#include "cache/cache.hpp"

#include <iterator>
#include <stdexcept>

namespace coldcache {
namespace {

constexpr size_t kSpareGroups = 1 << 12;
constexpr unsigned kFewestRecentBits = 12;

} // namespace

Cache::Cache(const CacheConfig& config)
    : config_(config), places_lines_(config.policy.reads_last_used),
      ways_(size_t{config.sets} * config.ways), most_known_(kSpareGroups) {
    const unsigned recent_bits = std::max(highest_one(ways_.size() | 1U) + 2, kFewestRecentBits);
    recent_.resize(size_t{1} << recent_bits, &foreign_);
    recent_shift_ = 64 - recent_bits;
    for (size_t index = 0; index < config.sets; ++index) {
        sets_.push_back({&ways_[index * config.ways], config.ways});
    }
}

Line& Cache::look_up(uint64_t number) {
    Line& line = entry(number);
    if (line.number != number) {
        line.number = number;
        line.set = number % config_.sets;
        if (Set& set = sets_[line.set]; ++set.known > set.ways) {
            start_placing();
        }
    }
    return line;
}

void Cache::start_placing() {
    if (std::exchange(places_lines_, true)) {
        return;
    }
    allow_stamping(false);
    std::vector<Line*> resident;
    for (auto& [index, group] : known_) {
        for (Line& line : group) {
            if (holds(line) && line.last_used != Line::kLocked) {
                resident.push_back(&line);
            }
        }
    }
    std::sort(resident.begin(), resident.end(), is_older);
    for (Line* const line : resident) {
        place(*line);
    }
}

unsigned Cache::replace(Line& line, uint64_t earlier_fills) {
    const Set& set = sets_[line.set];
    const uint32_t way =
        config_.policy.evict({set.lines, set.ways, earlier_fills, mix(seed_, line.set)});
    Line& victim = *std::exchange(set.lines[way], &line);
    victim.last_used = Line::kAbsent;
    if (std::exchange(victim.dirty_since, 0) != clock_.flushed_at) {
        return 0;
    }
    --dirty_lines_;
    return (victim.dirty_halves & 1U) + (victim.dirty_halves >> 1U);
}

void Cache::lock(const std::vector<uint64_t>& numbers, uint32_t whole_ways) {
    const auto take_way = [](Set& set) {
        if (set.ways <= 1) {
            throw std::invalid_argument("locking must leave one way of each set free");
        }
        --set.ways;
    };
    if (!exists() && !numbers.empty()) {
        throw std::invalid_argument("there is no cache to lock a line in");
    }
    for (const uint64_t number : numbers) {
        take_way(sets_[number % config_.sets]);
        entry(number) = {Line::kLocked, number};
    }
    for (Set& set : sets_) {
        while (config_.ways - set.ways < whole_ways) {
            take_way(set);
        }
    }
}

void Cache::invalidate(uint64_t number) {
    if (known_.count(number / kGroupLines) == 0 || !holds(entry(number))) {
        return;
    }
    start_placing();
    Line& line = entry(number);
    const Set& set = sets_[line.set];
    std::replace(set.lines, set.lines + set.ways, &line, &foreign_);
    line.last_used = Line::kAbsent;
}

void Cache::prime() {
    flush();
    start_placing();
    std::fill(ways_.begin(), ways_.end(), &foreign_);
    for (Set& set : sets_) {
        set.fills = set.ways;
        set.fills_since = clock_.flushed_at;
    }
}

void Cache::probe(uint32_t* lost_in_each_set) const {
    for (const Set& set : sets_) {
        const uint64_t filled = std::min<uint64_t>(fills(set), set.ways);
        *lost_in_each_set++ = set.ways - std::count(set.lines, set.lines + filled, &foreign_);
    }
}

void Cache::forget_absent_lines() {
    start_placing();
    const auto is_held = [this](const Line& line) { return holds(line); };
    for (auto group = known_.begin(); group != known_.end();) {
        const bool is_kept = std::any_of(group->second.begin(), group->second.end(), is_held);
        group = is_kept ? std::next(group) : known_.erase(group);
    }
    most_known_ = 2 * known_.size() + kSpareGroups;
    std::fill(recent_.begin(), recent_.end(), &foreign_);
}

} // namespace coldcache
