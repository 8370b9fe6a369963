// Caches of several sizes, which are all given the same accesses.
#pragma once

#include <deque>
#include <vector>

#include "core/recorder.hpp"
#include "hierarchy/cache_level.hpp"

namespace coldcache::trace {

class MissCurve {
  public:
    // The levels differ only in their sets and ways.
    MissCurve(const std::vector<LevelConfig>& levels, AddressMap map, bool is_for_code,
              uint64_t seed)
        : misses(levels.size()), is_for_code_(is_for_code),
          line_shift_(lowest_one(levels.at(0).line_bytes)), map_(std::move(map)),
          counts_{{}, nullptr, &pc_}, memory_({}, counts_) {
        for (const LevelConfig& config : levels) {
            const Neighbours neighbours{memory_, nullptr, nullptr, &map_};
            CacheLevel& level = caches_.emplace_back(config, Placement::Lazy, neighbours, counts_);
            // As a trial begins, so that all that is random is the same.
            level.restart(mix(seed, config.id));
            level.reset();
        }
    }

    // A curve for data leaves out what the map sends to another cache.
    void hear(const Event& event) {
        const auto kind = static_cast<EventKind>(event.kind);
        if (is_for_code_ ? kind <= EventKind::Skip
                         : (kind == EventKind::Load || kind == EventKind::Store) &&
                               map_.at(event.address) == map_.elsewhere) {
            const Purpose data = kind == EventKind::Store ? Purpose::Store : Purpose::Load;
            access({event.address, event.size, is_for_code_ ? Purpose::Fetch : data}, event.pc);
        }
    }

    std::vector<uint64_t> misses; // line fills

  private:
    void access(Request request, uint32_t pc) {
        const uint64_t number = request.address >> line_shift_;
        if (number == newest_) {
            return;
        }
        pc_ = pc;
        const bool is_store = request.purpose == Purpose::Store;
        const bool allocates = !is_store || caches_[0].config.cache.write_allocate;
        for (size_t index = 0; index < misses.size(); ++index) {
            CacheLevel& level = caches_[index];
            if (rarely(level.tags.knows_too_many())) {
                level.tags.forget_absent_lines();
            }
            const Access access = is_store ? level.write(request, 0) : level.read(request, 0);
            misses[index] += access.is_miss && allocates ? 1 : 0;
        }
        const bool is_told_of_repeats =
            caches_[0].watches_hits() || caches_[0].tags.tracks() == Tracks::EveryUse;
        newest_ = allocates && !is_told_of_repeats ? number : Line::kNoNumber;
    }

    bool is_for_code_;
    unsigned line_shift_;
    AddressMap map_;
    uint32_t pc_ = 0;
    Ledger counts_;
    MainMemory memory_;
    std::deque<CacheLevel> caches_;
    uint64_t newest_ = Line::kNoNumber; // using it again would change no cache's misses
};

} // namespace coldcache::trace
