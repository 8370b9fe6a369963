// Could an observer tell between the ways that one instruction might go? docs/proofs.md argues each
// rule. They hold if the runs have looked alike, and left the hardware alike, so far.
#pragma once

#include <unordered_set>

#include "core/hardware.hpp"
#include "taint/shadow_memory.hpp"

namespace coldcache {

// The worst last.
enum class Seen : uint8_t { Never, NotInThisState, Perhaps };

// The bytes that an access may reach.
struct Footprint {
    Tainted address;
    uint32_t bytes;
    bool is_store;
    const Device* device = nullptr; // that it reaches in this run

    [[nodiscard]] uint32_t last() const {
        return address.high + std::min(bytes - 1, ~address.high);
    }
    [[nodiscard]] uint64_t size() const { return uint64_t{last()} - address.low + 1; }
    [[nodiscard]] bool is_aligned() const { return (address.may_be_one() & (bytes - 1)) == 0; }
    [[nodiscard]] bool is_within(uint32_t span) const { return (address.low ^ last()) < span; }

    // Whether `holds` for the start of each aligned span that it may reach.
    template <typename Predicate>
    [[nodiscard]] bool all(uint32_t span, Predicate holds) const {
        const uint32_t certain = is_aligned() ? ~address.varies & -span : 0;
        for (uint64_t at = address.low & -span; at <= last(); at += span) {
            if (((at ^ address.value) & certain) == 0 && !holds(static_cast<uint32_t>(at))) {
                return false;
            }
        }
        return true;
    }
};

class Visibility {
  public:
    static constexpr uint32_t kMostBytes = 1 << 20; // of a footprint that is looked into

    Visibility(const Question& question, Hardware& hardware)
        : hardware(hardware), question_(question) {}

    // Whether the unmeasured run that warms the caches matters too.
    [[nodiscard]] bool has_state() const { return question_.sight.time || question_.sight.caches; }
    // Fetching ahead, and the timer, turn time into misses.
    [[nodiscard]] bool sees_time() const;
    [[nodiscard]] bool is_disturbed(const CacheLevel& level) const; // by a context switch

    // `reordered` gets the cache whose order of replacement it changes, if there is one.
    Seen access(const Footprint& it, const Task& task, CacheLevel*& reordered);

    // Tells of an access that every run makes.
    void touch(uint32_t address) {
        if (question_.sight.constants && is_constant(address)) {
            touched_.insert(address & -question_.line_bytes);
        }
    }

    // For a pipeline's rules: an access through the chain of levels, and one in a single cache.
    Seen in_levels(const Footprint& it, CacheLevel*& reordered);
    Seen in_cache(const Footprint& it, CacheLevel& level, CacheLevel*& reordered);

    Hardware& hardware;

  private:
    [[nodiscard]] bool is_constant(uint32_t address) const {
        return meets(question_.constants, address);
    }

    [[nodiscard]] bool cannot_fault(const Footprint& it) const;

    const Question& question_;
    std::unordered_set<uint32_t> touched_;
};

} // namespace coldcache
