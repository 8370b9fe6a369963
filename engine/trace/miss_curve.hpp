// Caches of several sizes, which are all given the same accesses.
#pragma once

#include <deque>
#include <numeric>
#include <vector>

#include "core/recorder.hpp"
#include "hierarchy/cache_level.hpp"

namespace coldcache::trace {

class MissCurve {
  public:
    // The levels differ only in their sets and ways. The smallest is first.
    MissCurve(const std::vector<LevelConfig>& levels, AddressMap code, AddressMap data,
              uint64_t seed)
        : misses(levels.size()), newest_(levels.size()),
          line_shift_(lowest_one(levels.at(0).line_bytes)), code_(std::move(code)),
          data_(std::move(data)), counts_{{}, nullptr, &pc_}, memory_({}, counts_) {
        for (const LevelConfig& config : levels) {
            const Neighbours neighbours{memory_, nullptr, nullptr,
                                        config.id == data_.elsewhere ? &data_ : &code_};
            CacheLevel& level = caches_.emplace_back(config, neighbours, counts_);
            // As a trial begins, so that all that is random is the same.
            level.restart(mix(seed, config.id));
            level.reset();
        }
        const CacheLevel& first = caches_[0];
        if (first.watches_hits() || first.tags.tracks() == Tracks::EveryUse) {
            return;
        }
        uint32_t sets = 0;
        for (size_t index = levels.size(); index-- > 0;) {
            const CacheConfig& own = levels[index].cache;
            sets = std::gcd(sets, own.index == Index::Modulo ? own.sets : 1);
            newest_[index].assign(sets & -sets, Line::kNoNumber);
        }
    }

    // It leaves out what the maps send elsewhere, and speculative accesses, which have no size.
    void hear(const Event* event, const Event* end) {
        const uint8_t own = caches_[0].config.id;
        const bool has_code = code_.leads_to(own);
        const bool has_data = data_.leads_to(own);
        const auto want = [&](uint32_t address, Purpose purpose) {
            const bool is_repeat = purpose == Purpose::Fetch && !newest_[0].empty() &&
                                   !wanted_.empty() && wanted_.back().purpose == purpose &&
                                   (wanted_.back().address ^ address) >> line_shift_ == 0;
            if (!is_repeat && (purpose == Purpose::Fetch ? code_ : data_).at(address) == own) {
                wanted_.push_back({address, event->pc, purpose});
            }
        };
        for (wanted_.clear(); event != end; ++event) {
            const auto kind = static_cast<EventKind>(event->kind);
            if (has_code && kind <= EventKind::Skip) {
                want(event->address, Purpose::Fetch);
                if (event->size == 4 && event->address % 4 != 0) { // it may span two lines
                    want(event->address + 2, Purpose::Fetch);
                }
            } else if (has_data && (kind == EventKind::Load || kind == EventKind::Store) &&
                       event->size != 0) {
                want(event->address, kind == EventKind::Store ? Purpose::Store : Purpose::Load);
            }
        }
        for (size_t index = 0; index < misses.size(); ++index) {
            misses[index] += serve(caches_[index], newest_[index]);
        }
    }

    std::vector<uint64_t> misses; // line fills

  private:
    struct Wanted {
        uint32_t address, pc;
        Purpose purpose;
    };

    // Using a set's newest line again changes nothing, there or in a cache whose sets are parts of
    // it (Puzak's trace stripping, 1985). So each cache leaves fewer accesses for the larger ones.
    uint64_t serve(CacheLevel& level, std::vector<uint64_t>& newest) {
        uint64_t fills = 0;
        size_t kept = 0;
        for (const Wanted it : wanted_) {
            const bool allocates =
                it.purpose != Purpose::Store || level.config.cache.write_allocate;
            if (const uint64_t number = it.address >> line_shift_; !newest.empty()) {
                uint64_t& own = newest[number & (newest.size() - 1)];
                if (own == number) {
                    continue;
                }
                own = allocates ? number : Line::kNoNumber;
            }
            wanted_[kept++] = it;
            pc_ = it.pc;
            const Request request{it.address, 1, it.purpose};
            fills +=
                level.access(level.line_at(it.address), request, 0).is_miss && allocates ? 1 : 0;
        }
        wanted_.resize(kept);
        if (level.tags.knows_too_many()) {
            level.tags.forget_absent_lines();
        }
        return fills;
    }

    std::vector<std::vector<uint64_t>> newest_; // by cache and set; none if each use counts
    std::vector<Wanted> wanted_;
    unsigned line_shift_;
    AddressMap code_, data_;
    uint32_t pc_ = 0;
    Ledger counts_;
    MainMemory memory_;
    std::deque<CacheLevel> caches_;
};

} // namespace coldcache::trace
