// Caches of several sizes, which are all given the same accesses.
#pragma once

#include <deque>
#include <vector>

#include "hierarchy/cache_level.hpp"

namespace coldcache::trace {

class MissCurve {
  public:
    // The levels have one id, one line size and one policy.
    MissCurve(const std::vector<LevelConfig>& levels, uint64_t seed)
        : misses(levels.size()), line_shift_(lowest_one(levels.at(0).line_bytes)) {
        for (const LevelConfig& level : levels) {
            // As a trial begins, so that random replacement makes the same choices.
            caches_.emplace_back(level.cache, Placement::Lazy).restart(mix(seed, level.id));
            caches_.back().flush();
        }
    }

    void access(uint32_t address, bool is_store) {
        const uint64_t number = address >> line_shift_;
        if (number == newest_) {
            return;
        }
        const bool allocates = !is_store || caches_[0].config().write_allocate;
        for (size_t index = 0; index < misses.size(); ++index) {
            Cache& cache = caches_[index];
            if (rarely(cache.knows_too_many())) {
                cache.forget_absent_lines();
            }
            if (Line& line = cache.line(number); !cache.hits(line) && allocates) {
                cache.fill(line);
                ++misses[index];
            }
        }
        newest_ = allocates && caches_[0].tracks() != Tracks::EveryUse ? number : Line::kNoNumber;
    }

    std::vector<uint64_t> misses; // line fills

  private:
    unsigned line_shift_;
    std::deque<Cache> caches_;
    uint64_t newest_ = Line::kNoNumber; // using it again would change no cache
};

} // namespace coldcache::trace
