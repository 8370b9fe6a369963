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
};

// The one cache that can hold an address, and its line there.
struct Home {
    CacheId cache = CacheId::None;
    Line* line = nullptr;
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

    COLDCACHE_INLINE Home home_of_code(uint32_t address) {
        return icache_.exists() ? Home{CacheId::Icache, &icache_.line(address >> line_shift_)}
                                : Home{};
    }

    COLDCACHE_INLINE Home home_of_data(uint32_t address) {
        for (const Span& span : routed_) {
            if (address - span.start < span.size) {
                return {CacheId::Minicache, &minicache_.line(address >> line_shift_)};
            }
        }
        return dcache_.exists() ? Home{CacheId::Dcache, &dcache_.line(address >> line_shift_)}
                                : Home{};
    }

    // The line, if a hit on it is the main cache's and changes nothing. Otherwise kNowhere.
    const Line& quiet_line(Home home) {
        const bool is_main = home.cache == CacheId::Icache || home.cache == CacheId::Dcache;
        return is_main && !cache(home.cache).config().policy.reads_last_used ? *home.line
                                                                             : kNowhere;
    }

    COLDCACHE_INLINE Access fetch(Home home, uint32_t address, uint64_t now) {
        if (rarely(home.cache == CacheId::None)) {
            return {read_memory(config_.transfer_cycles, Count::FetchMissCycles)};
        }
        return read(CacheId::Icache, *home.line, address, now);
    }

    COLDCACHE_INLINE Access load(Home home, uint32_t address, uint64_t now) {
        if (home.cache == CacheId::None) {
            return {read_memory(config_.transfer_cycles, Count::DataMissCycles)};
        }
        ++accesses(home.cache);
        return read(home.cache, *home.line, address, now);
    }

    // `follows` says that the same instruction has just stored the word before this one.
    COLDCACHE_INLINE Access store(Home home, uint32_t address, uint32_t size, bool follows,
                                  uint64_t now) {
        if (home.cache == CacheId::None) {
            return {write_around(home.cache, address, follows, now)};
        }
        ++accesses(home.cache);
        Cache& owner = cache(home.cache);
        if (!owner.holds(*home.line) && !owner.config().write_allocate) {
            return {write_around(home.cache, address, follows, now), home.cache, true};
        }
        const Access access = read(home.cache, *home.line, address, now);
        const auto half = [this](uint32_t byte) { return bit(byte, line_shift_ - 1) ? 2U : 1U; };
        owner.make_dirty(*home.line, half(address) | half(address + size - 1));
        return access;
    }

    // Sets whether host code may fill the two main caches by stamps. Returns whether it may at all.
    bool allow_stamping(bool is_wanted) {
        const bool in_icache = icache_.allow_stamping(is_wanted && fills_ == nullptr);
        const bool in_dcache = dcache_.allow_stamping(is_wanted && fills_ == nullptr);
        return in_icache || in_dcache;
    }

    // Counts the fills that took their clocks to these times, and returns the stall.
    COLDCACHE_INLINE uint64_t count_stamps(uint64_t code_clock, uint64_t data_clock) {
        const uint64_t code_fills = icache_.catch_up(code_clock);
        const uint64_t data_fills = dcache_.catch_up(data_clock);
        const uint64_t cycles = config_.fill_cycles;
        counts_[Count::IcacheMisses] += code_fills;
        counts_[Count::DcacheMisses] += data_fills;
        return read_memory(code_fills * cycles, Count::FetchMissCycles) +
               read_memory(data_fills * cycles, Count::DataMissCycles);
    }

    // Null stops the counting.
    void count_fills_in(Fills* fills) { fills_ = fills; }

    // These take no time, and count nothing.
    void restart(uint64_t seed);
    uint32_t flush(bool minicache_too); // returns how many lines were dirty
    void touch(const std::vector<uint32_t>& addresses);
    void drain() { write_buffer_.clear(); }
    void prime();
    void probe(uint32_t* lost_in_each_set) const;

  private:
    struct Span {
        uint32_t start, size;
    };

    COLDCACHE_INLINE Access read(CacheId id, Line& line, uint32_t address, uint64_t now) {
        if (cache(id).hits(line)) {
            return {0, id};
        }
        const unsigned dirty_halves = cache(id).fill(line);
        const uint32_t stall = rarely(dirty_halves != 0) ? write_back(dirty_halves, now) : 0;
        if (rarely(fills_ != nullptr)) {
            note_fill(id, address);
        }
        const bool is_fetch = id == CacheId::Icache;
        ++counts_[is_fetch                ? Count::IcacheMisses
                  : id == CacheId::Dcache ? Count::DcacheMisses
                                          : Count::MinicacheMisses];
        const Count cause = is_fetch ? Count::FetchMissCycles : Count::DataMissCycles;
        return {stall + read_memory(config_.fill_cycles, cause), id, true};
    }

    template <typename Cycles>
    COLDCACHE_INLINE Cycles read_memory(Cycles cycles, Count cause) {
        write_buffer_.pause(cycles);
        counts_[cause] += cycles;
        return cycles;
    }

    uint32_t write_around(CacheId id, uint32_t address, bool follows, uint64_t now);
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
