// A direct-mapped target buffer of two-bit counters, for B and BL.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace coldcache {

class BranchPredictor {
  public:
    explicit BranchPredictor(uint32_t entries) : entries_(entries) {}

    [[nodiscard]] bool exists() const { return !entries_.empty(); }

    // Learns a branch's outcome, and returns whether it was foreseen. A branch that is not in the
    // buffer is expected to fall through, and enters it when it is first taken.
    bool foresees(uint32_t pc, bool is_taken) {
        Entry& entry = entries_[(pc / 4) % entries_.size()];
        if (entry.pc != pc) {
            if (is_taken) {
                entry = {pc, kWeaklyTaken};
            }
            return !is_taken;
        }
        const bool expects_taken = entry.counter >= kWeaklyTaken;
        entry.counter = std::clamp(entry.counter + (is_taken ? 1 : -1), 0, kStronglyTaken);
        return expects_taken == is_taken;
    }

    void clear() { std::fill(entries_.begin(), entries_.end(), Entry{}); }

  private:
    static constexpr int kWeaklyTaken = 2;
    static constexpr int kStronglyTaken = 3;

    struct Entry {
        uint32_t pc = 1; // no instruction is there
        int counter = 0;
    };

    std::vector<Entry> entries_;
};

} // namespace coldcache
