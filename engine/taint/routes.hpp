// Where a run has been: its chains of calls, and the ways by which a secret reached each
// instruction. Both grow with the code, and not with the run.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "support/bits.hpp"

namespace coldcache {

// Paths from a root, which is node 0, with an address at each step.
class PathTree {
  public:
    struct Node {
        uint32_t parent, address;
    };

    uint32_t add(uint32_t parent, uint32_t address) {
        nodes_.push_back({parent, address});
        return nodes_.size() - 1;
    }

    [[nodiscard]] const Node& operator[](uint32_t node) const { return nodes_[node]; }

    // From the root.
    [[nodiscard]] std::vector<uint32_t> path(uint32_t node) const {
        std::vector<uint32_t> addresses;
        for (; node != 0; node = nodes_[node].parent) {
            addresses.push_back(nodes_[node].address);
        }
        return {addresses.rbegin(), addresses.rend()};
    }

  private:
    std::vector<Node> nodes_{{0, 0}};
};

constexpr uint64_t both(uint32_t high, uint32_t low) {
    return uint64_t{high} << 32 | low;
}

class CallStack {
  public:
    // `functions` are their entries, in order.
    explicit CallStack(const std::vector<uint32_t>& functions) : functions_(functions) {}

    void clear() {
        returns_.clear();
        chain = 0;
    }

    // `after` is the address that follows the jump.
    void jump(uint32_t source, uint32_t target, uint32_t after, bool is_call) {
        // A helper for a switch returns to elsewhere, and leaves its own frame behind.
        for (size_t depth = 1; depth <= std::min<size_t>(returns_.size(), 2); ++depth) {
            if (const auto [address, own] = returns_[returns_.size() - depth];
                address == target && !is_call) {
                returns_.resize(returns_.size() - depth);
                chain = own;
                return;
            }
        }
        const auto next = std::upper_bound(functions_.begin(), functions_.end(), target);
        const bool is_entry = next != functions_.begin() && next[-1] == target;
        const bool is_tail_call =
            is_entry && (source < target || (next != functions_.end() && source >= *next));
        if (is_call && returns_.size() < kDeepest) {
            returns_.emplace_back(after, chain);
        }
        chain = is_call || is_tail_call ? extended(source) : chain;
    }

    uint32_t chain = 0;
    PathTree chains;

  private:
    static constexpr size_t kDeepest = 1 << 18;

    // Recursion is cut short.
    uint32_t extended(uint32_t call) {
        const auto [known, is_new] = extensions_.try_emplace(both(chain, call));
        if (is_new) {
            uint32_t earlier = chain;
            while (earlier != 0 && chains[earlier].address != call) {
                earlier = chains[earlier].parent;
            }
            known->second = earlier != 0 ? earlier : chains.add(chain, call);
        }
        return known->second;
    }

    const std::vector<uint32_t>& functions_;
    std::vector<std::pair<uint32_t, uint32_t>> returns_; // an address, and the chain there
    std::unordered_map<uint64_t, uint32_t> extensions_;
};

// A source is a node, whose path starts at the secret's address and goes on by instructions. It is
// the first way by which any secret came to that instruction, under those calls.
class Routes {
  public:
    uint32_t through(uint32_t chain, uint32_t pc, uint32_t source) {
        const auto [known, is_new] = firsts_.try_emplace(both(chain, pc));
        return is_new ? known->second = sources.add(source, pc) : known->second;
    }

    uint32_t start(uint32_t address) { return through(~0U, address, 0); }

    PathTree sources;

  private:
    std::unordered_map<uint64_t, uint32_t> firsts_;
};

} // namespace coldcache
