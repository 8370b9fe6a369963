// The three caches and the write buffer: which one an access goes to, and how long it stalls.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "cache/cache.hpp"
#include "cache/write_buffer.hpp"
#include "support/counts.hpp"

namespace coldcache {

enum class CacheId : uint8_t { None, Icache, Dcache, Minicache };

struct Lock {
    std::vector<uint32_t> lines; // addresses
    uint32_t whole_ways = 0;
};

struct HierarchyConfig {
    uint32_t line_bytes = 0;
    CacheConfig icache, dcache, minicache;
    bool minicache_buffers_stores = true;
    uint32_t fill_cycles = 0;
    uint32_t transfer_cycles = 0;
    uint32_t buffer_entries = 0;
    uint32_t buffer_entry_bytes = 0;
    std::vector<uint32_t> routed_lines; // addresses, in order
    Lock icache_lock, dcache_lock;
};

struct Access {
    uint32_t stall = 0;
    CacheId cache = CacheId::None;
    bool is_miss = false;
    Line* line = nullptr; // where a line that was read or filled now is
};

// Line fills, by the cache and by the address whose access caused them.
using Fills = std::map<std::pair<uint8_t, uint32_t>, uint64_t>;

class Hierarchy {
  public:
    Hierarchy(const HierarchyConfig& config, Counts& counts);

    [[nodiscard]] uint32_t line_bytes() const { return config_.line_bytes; }

    // Instructions in one aligned run of this many bytes share a fetch.
    [[nodiscard]] uint32_t fetch_bytes() const { return icache_.exists() ? config_.line_bytes : 4; }

    [[nodiscard]] uint32_t longest_fetch() const {
        return icache_.exists() ? config_.fill_cycles : config_.transfer_cycles;
    }
    [[nodiscard]] bool fetch_is_free() const { return !icache_.exists() && longest_fetch() == 0; }

    Cache& cache(CacheId id) {
        return id == CacheId::Icache ? icache_ : id == CacheId::Minicache ? minicache_ : dcache_;
    }
    uint64_t& accesses(CacheId data_cache) {
        return counts_[data_cache == CacheId::Minicache ? Count::MinicacheAccesses
                                                        : Count::DcacheAccesses];
    }

    // A load from a line that the caller knows to be resident.
    COLDCACHE_INLINE void hit_minicache(Line& line) {
        minicache_.use(line);
        ++counts_[Count::MinicacheAccesses];
    }

    COLDCACHE_INLINE Access fetch(uint32_t address, uint64_t now) {
        if (Line* const line = icache_.find(address >> line_shift_)) {
            return {0, CacheId::Icache, false, line};
        }
        if (rarely(!icache_.exists())) {
            return {read_memory(config_.transfer_cycles, now, Count::FetchMissCycles)};
        }
        return fill(CacheId::Icache, address, now);
    }

    // A load that the caller knows to go to the main data cache.
    COLDCACHE_INLINE Access load_from_dcache(uint32_t address, uint64_t now) {
        ++counts_[Count::DcacheAccesses];
        Line* const line = dcache_.find(address >> line_shift_);
        return line == nullptr ? fill(CacheId::Dcache, address, now)
                               : Access{0, CacheId::Dcache, false, line};
    }

    COLDCACHE_INLINE Access load(uint32_t address, uint64_t now) {
        const Hit hit = find_data(address);
        return hit.line == nullptr ? load_miss(address, now)
                                   : Access{0, hit.cache, false, hit.line};
    }

    // `follows` says that the same instruction has just stored the word before this one.
    COLDCACHE_INLINE Access store(uint32_t address, uint32_t size, bool follows, uint64_t now) {
        const Hit hit = find_data(address);
        if (hit.line == nullptr) {
            return store_miss(address, size, follows, now);
        }
        make_dirty(*hit.line, address, size);
        return {0, hit.cache};
    }

    // Null stops the counting.
    void count_fills_in(Fills* fills) { fills_ = fills; }

    // These take no time, and count nothing.
    void restart(uint64_t seed);
    uint32_t flush(bool minicache_too); // returns how many lines were dirty
    void touch(uint32_t address);
    void drain() { write_buffer_.clear(); }
    void prime();
    void probe(uint32_t* lost_in_each_set) const;

  private:
    struct Span {
        uint32_t start, size;
    };

    struct Hit {
        Line* line;
        CacheId cache;
    };

    // As in the hardware, both caches are probed, and routing matters only on a miss.
    COLDCACHE_INLINE Hit find_data(uint32_t address) {
        if (Line* const line = dcache_.find(address >> line_shift_)) {
            ++counts_[Count::DcacheAccesses];
            return {line, CacheId::Dcache};
        }
        if (Line* const line = minicache_.find(address >> line_shift_)) {
            ++counts_[Count::MinicacheAccesses];
            return {line, CacheId::Minicache};
        }
        return {nullptr, CacheId::None};
    }

    void make_dirty(Line& line, uint32_t address, uint32_t size) const {
        const auto half = [this](uint32_t byte) { return bit(byte, line_shift_ - 1) ? 2U : 1U; };
        line.dirty_halves |= half(address) | half(address + size - 1);
    }

    COLDCACHE_INLINE Access fill(CacheId id, uint32_t address, uint64_t now) {
        const Cache::Fill fill = cache(id).fill(address >> line_shift_);
        const bool is_fetch = id == CacheId::Icache;
        uint32_t stall = 0;
        if (rarely(fill.evicted_dirty_halves != 0)) {
            stall = write_back(fill.evicted_dirty_halves, now);
        }
        if (rarely(fills_ != nullptr)) {
            note_fill(id, address);
        }
        ++counts_[is_fetch                ? Count::IcacheMisses
                  : id == CacheId::Dcache ? Count::DcacheMisses
                                          : Count::MinicacheMisses];
        const Count cause = is_fetch ? Count::FetchMissCycles : Count::DataMissCycles;
        return {stall + read_memory(config_.fill_cycles, now + stall, cause), id, true, &fill.line};
    }

    COLDCACHE_INLINE uint32_t read_memory(uint32_t cycles, uint64_t now, Count cause) {
        write_buffer_.pause(now, cycles);
        counts_[cause] += cycles;
        return cycles;
    }

    [[nodiscard]] COLDCACHE_INLINE CacheId owner(uint32_t address) const {
        for (const Span& span : routed_) {
            if (address - span.start < span.size && minicache_.exists()) {
                return CacheId::Minicache;
            }
        }
        return dcache_.exists() ? CacheId::Dcache : CacheId::None;
    }

    Access load_miss(uint32_t address, uint64_t now);
    Access store_miss(uint32_t address, uint32_t size, bool follows, uint64_t now);
    uint32_t write_back(unsigned dirty_halves, uint64_t now);
    void note_fill(CacheId id, uint32_t address);

    HierarchyConfig config_;
    unsigned line_shift_;
    Cache icache_, dcache_, minicache_;
    std::vector<Span> routed_;
    WriteBuffer write_buffer_;
    uint32_t last_buffered_ = 0;
    Counts& counts_;
    Fills* fills_ = nullptr;
};

} // namespace coldcache
