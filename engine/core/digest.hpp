// What an observer sees of a trial's events, reduced to a hash and a sum as they happen.
#pragma once

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/recorder.hpp"

namespace coldcache {

// engines/measurements.py describes these two.
struct View {
    // An access's value.
    template <typename Address, typename Miss, typename Take>
    void see(const Address& address, const Miss& is_miss, uint8_t cache, Take take) const {
        sees_misses ? take(is_miss) : take(address & line_masks[cache]);
    }

    template <typename Value>
    [[nodiscard]] Value is_shared(const Value& line) const {
        Value is_inside = 0U;
        for (const auto& [start, size] : shared) {
            is_inside = is_inside | (add_with_carry<Value>(line - start, ~size, 1U).carry ^ 1U);
        }
        return is_inside;
    }

    bool sees_misses = false;
    bool sees_cycles = false;
    bool is_set = false;
    std::vector<uint32_t> line_masks;
    std::vector<std::pair<uint32_t, uint32_t>> shared;
};

struct Digest {
    uint64_t hash = 0;
    uint64_t total = 0;
};

// One to one. The constants are those of Wellons's lowbias32 (Hash Function Prospector, 2018).
template <typename Value>
COLDCACHE_INLINE Value scramble(Value word) {
    word = (word ^ shift_right(word, 16U)) * 0x7FEB352DU;
    word = (word ^ shift_right(word, 15U)) * 0x846CA68BU;
    return word ^ shift_right(word, 16U);
}

// Each half of a hash is the sum of a term for each value and its place in the view. So lanes can
// share the terms that they have in common.
template <typename Place, typename Value>
COLDCACHE_INLINE auto hash_terms(const Place& place, const Value& value, bool is_time) {
    const Place key = scramble(place + place + (is_time ? 2U : 1U));
    const auto low = scramble(key + value);
    return std::pair{low, scramble(low ^ key)};
}

class Digester {
  public:
    explicit Digester(const View& view) : view_(view) {}

    void add(const std::vector<Event>& events) {
        for (const Event& event : events) {
            const bool is_access = event.kind < static_cast<uint8_t>(EventKind::Multiply);
            if (is_access) {
                view_.see(event.address, uint32_t{event.miss}, event.cache,
                          [this](uint32_t value) { add_access(value); });
            }
            const bool is_instruction = event.kind <= static_cast<uint8_t>(EventKind::Skip);
            if (view_.sees_cycles && is_instruction && event.cycles != 1) {
                append(length_++, event.cycles, true);
            } else if (view_.sees_cycles && !is_access) {
                append(length_++, event.address + event.cycles, true);
            }
        }
    }

    Digest end_trial() {
        members_.clear();
        length_ = 0;
        return {uint64_t{std::exchange(high_, 0)} << 32 | std::exchange(low_, 0),
                std::exchange(total_, 0)};
    }

  private:
    void add_access(uint32_t value) {
        if (!view_.is_set) {
            append(length_++, value, false);
        } else if (view_.is_shared(value) != 0 && members_.insert(value).second) {
            append(0, value, false);
        }
    }

    void append(uint32_t place, uint32_t value, bool is_time) {
        const auto [low, high] = hash_terms(place, value, is_time);
        low_ += low;
        high_ += high;
        total_ += uint64_t{is_time} << 32 | value;
    }

    const View& view_;
    uint32_t length_ = 0, low_ = 0, high_ = 0;
    uint64_t total_ = 0;
    std::unordered_set<uint32_t> members_;
};

} // namespace coldcache
