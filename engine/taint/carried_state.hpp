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
    void read(uint32_t address, const Cell& cell) {
        Entry& it = entry(address, cell);
        it.is_read = it.is_read || !it.is_written;
    }
    void write(uint32_t address, const Cell& cell) { entry(address, cell).is_written = true; }

    // Any byte of a span. `cell_at` gives one.
    template <typename CellAt>
    void read(uint32_t address, uint64_t bytes, CellAt cell_at) {
        if (!spans_.insert(both(address, bytes)).second) {
            return;
        }
        reads_anything_ = reads_anything_ || bytes > kMostBytes;
        for (uint32_t index = 0; !reads_anything_ && index < bytes; ++index) {
            read(address + index, cell_at(address + index));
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
                    has_grown |= absorb(it, cell_at(address));
                    if (widens) {
                        memory.set(address, it.cell.shadow);
                    }
                }
            }
        }
        spans_.clear();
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
        bool is_read = false;    // by some call, before that wrote it
        bool is_written = false; // by this call
    };

    Entry& entry(uint32_t address, const Cell& cell) {
        Entry& it = entries_[address];
        if (!std::exchange(it.is_known, true)) {
            it.cell = cell;
        }
        return it;
    }

    bool absorb(Entry& it, const Cell& now) const {
        const Shadow old = it.cell.shadow;
        Shadow& joined = it.cell.shadow |= now.shadow;
        joined.varies |= it.cell.value ^ now.value;
        it.cell.value = now.value;
        if (joined.varies == old.varies && joined.secret == old.secret) {
            return false;
        }
        joined = joined.spread(); // or a counter would take a call for each of its bits
        return it.is_read || reads_anything_;
    }

    ByteMap<Entry> entries_;
    std::unordered_set<uint64_t> spans_;
    bool reads_anything_ = false;
};

} // namespace coldcache
