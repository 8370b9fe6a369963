// What one call leaves in memory for the next. If each byte that a call read is afterwards within
// what it was taken to be, then the next call is covered too, and so are all the rest.
#pragma once

#include <unordered_set>
#include <utility>

#include "taint/shadow_memory.hpp"

namespace coldcache {

class CarriedState {
  public:
    // Each is told before the access.
    void read(uint32_t address) {
        const auto* const page = entries_.page_at(address);
        const bool is_written = page != nullptr && (*page)[address % page->size()].is_written;
        if (!is_written && !meets(refilled_, address)) {
            is_read_[address] = true;
        }
    }
    void write(uint32_t address, const Cell& cell) { entry(address, cell).is_written = true; }

    // A write of inputs over inputs, which leaves nothing new.
    void refill(uint32_t address, uint32_t bytes) {
        if (!refilled_.empty() && refilled_.back().first + refilled_.back().second == address) {
            refilled_.back().second += bytes;
        } else {
            refilled_.emplace_back(address, bytes);
        }
    }

    // Any byte of a span.
    void read(uint32_t address, uint64_t bytes) {
        if (!spans_.insert(both(address, bytes)).second) {
            return;
        }
        reads_anything_ = reads_anything_ || bytes > kMostBytes;
        for (uint32_t index = 0; !reads_anything_ && index < bytes; ++index) {
            read(address + index);
        }
    }

    // Returns whether the next call may meet something new. With `widens`, each byte is from now
    // on taken to be anything that it has been, so that this comes to an end.
    template <typename CellAt>
    bool end_call(bool widens, CellAt cell_at, ShadowMemory& memory) {
        bool has_grown = false;
        for (auto& [number, page] : entries_.pages()) {
            for (uint32_t index = 0; index < page.size(); ++index) {
                if (Entry& it = page[index]; std::exchange(it.is_written, false)) {
                    const uint32_t address = number * page.size() + index;
                    has_grown |=
                        absorb(it, cell_at(address)) && (reads_anything_ || is_read_[address]);
                    if (widens) {
                        memory.set(address, it.cell.shadow);
                    }
                }
            }
        }
        spans_.clear();
        refilled_.clear();
        if (!widens) {
            *this = {};
        }
        return has_grown;
    }

  private:
    static constexpr uint32_t kMostBytes = 1 << 16;

    struct Entry {
        Cell cell; // as the calls so far have found it
        bool is_known = false;
        bool is_written = false; // by this call
    };

    Entry& entry(uint32_t address, const Cell& cell) {
        Entry& it = entries_[address];
        if (!std::exchange(it.is_known, true)) {
            it.cell = cell;
        }
        return it;
    }

    // Returns whether it has grown.
    static bool absorb(Entry& it, const Cell& now) {
        const Shadow old = it.cell.shadow;
        Shadow& joined = it.cell.shadow |= now.shadow;
        joined.varies |= it.cell.value ^ now.value;
        it.cell.value = now.value;
        if (joined.varies == old.varies && joined.secret == old.secret) {
            return false;
        }
        joined = joined.spread(); // or a counter would take a call for each of its bits
        return true;
    }

    ByteMap<Entry> entries_; // of the bytes that were written
    ByteMap<bool> is_read_;  // by some call, before that wrote it
    Spans refilled_;         // in this call
    std::unordered_set<uint64_t> spans_;
    bool reads_anything_ = false;
};

} // namespace coldcache
