// Evicts the least recently used way.
#include <algorithm>

#include "cache/policy.hpp"

namespace coldcache {
namespace {

class LeastRecentlyUsed : public Policy {
    [[nodiscard]] Tracks tracks() const override { return Tracks::LastUse; }

    uint32_t victim(const FullSet& set) override {
        return std::min_element(set.lines, set.lines + set.ways, is_older) - set.lines;
    }
};

const bool kIsAdded = add_policy<LeastRecentlyUsed>("lru");

} // namespace
} // namespace coldcache
