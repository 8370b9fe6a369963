// The digests of core/digest.hpp, in every lane, for views that see no cycles.
#pragma once

#include "core/digest.hpp"
#include "lanes/line_set.hpp"

namespace coldcache::lanes {

template <typename Row>
class LaneDigester {
  public:
    LaneDigester(const View& view, Group<Row>& group)
        : view_(view), group_(group), members_(view.is_set ? -view.line_masks[0] : 1, group) {}

    void clear() {
        length_ = low_ = high_ = {};
        total_low_ = total_high_ = 0U;
        shared_total_ = 0;
        is_in_step_ = true;
        members_.clear();
    }

    // Each is a word if all the active lanes have the same.
    template <typename Address, typename Miss>
    void add_access(const Address& address, const Miss& is_miss, uint8_t cache) {
        if (view_.is_set) {
            return add_member(address);
        }
        view_.see(words_of(address), is_miss, cache, [&](const auto& value) { append(value); });
    }

    Digest operator[](size_t lane) const {
        const auto half = [lane](const Tally<Row>& sum) { return sum.shared + sum.own[lane]; };
        return {uint64_t{half(high_)} << 32 | half(low_),
                shared_total_ + (uint64_t{total_high_[lane]} << 32 | total_low_[lane])};
    }

  private:
    template <typename Address>
    void add_member(const Address& address) {
        Row is_new;
        if (const Absent absent = members_.look_up(address, true, is_new);
            absent != Absent::InNone) {
            const Row line = words_of(address) & view_.line_masks[0];
            is_new = mask_of(absent, is_new) & (0U - view_.is_shared(line));
            group_.only(lanes_of(is_new) & group_.active, [&] { add(0U, line); });
        }
    }

    template <typename Value>
    COLDCACHE_INLINE void append(const Value& value) {
        is_in_step_ ? add(length_.shared, value) : add(length_.plus(0), value);
        group_.add(length_, 1U);
        is_in_step_ = is_in_step_ && group_.is_whole;
    }

    template <typename Place, typename Value>
    COLDCACHE_INLINE void add(const Place& place, const Value& value) {
        const auto [low, high] = hash_terms(place, value, false);
        group_.add(low_, low);
        group_.add(high_, high);
        if constexpr (std::is_same_v<Value, uint32_t>) {
            if (group_.is_whole) {
                shared_total_ += value;
                return;
            }
        }
        const Sum<Row> sum = add_with_carry<Row>(total_low_, group_.mask & value, 0U);
        total_low_ = sum.value;
        total_high_ += sum.carry;
    }

    Tally<Row> length_, low_, high_;
    Row total_low_, total_high_;
    uint64_t shared_total_ = 0;
    bool is_in_step_ = true; // all lanes' views have one length
    const View& view_;
    Group<Row>& group_;
    LineSet<Row> members_;
};

} // namespace coldcache::lanes
