#include "cache/cache.hpp"

#include <iterator>
#include <stdexcept>

namespace coldcache {
namespace {

constexpr size_t kSpareGroups = 1 << 12;
constexpr unsigned kFewestRecentBits = 12;

} // namespace

Cache::Cache(const CacheConfig& config, Placement placement)
    : config_(config), policy_(config.policy()), tracks_(policy_->tracks()),
      places_lines_(placement == Placement::Eager || tracks_ != Tracks::Fills),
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
        line.set = config_.index(number, config_.sets);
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
    allow_inline_fills(false);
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

void Cache::tell_policy_of_fill(uint32_t set, uint32_t way, uint64_t earlier_fills) {
    sets_[set].lines[way]->way = way;
    if (earlier_fills == 0) {
        policy_->reset(set, sets_[set].ways);
    }
    policy_->fill(set, way);
}

void Cache::lock(const std::vector<uint64_t>& numbers, uint32_t whole_ways) {
    const auto take_way = [](Set& set) {
        if (set.ways <= 1) {
            throw std::invalid_argument("locking must leave one way of each set free");
        }
        --set.ways;
    };
    for (const uint64_t number : numbers) {
        take_way(sets_[config_.index(number, config_.sets)]);
        entry(number) = {Line::kLocked, number, 0, 0, 0, 0};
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
        set.fills_since = clock_.epoch;
        for (uint32_t way = 0; tracks_ == Tracks::EveryUse && way < set.ways; ++way) {
            tell_policy_of_fill(&set - sets_.data(), way, way);
        }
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
