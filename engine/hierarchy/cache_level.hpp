// A write-back cache as a level: it answers hits, and hands the rest to the next level.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "cache/cache.hpp"
#include "hierarchy/main_memory.hpp"
#include "support/ledger.hpp"

namespace coldcache {

// Is told of each read, and may name a line to bring in. That fill takes no time and is no miss.
using Prefetcher = std::function<std::optional<uint32_t>(uint32_t address, bool is_miss)>;

struct LevelConfig {
    uint8_t id = kNoCache;   // in events, and in the address maps
    uint8_t next = kNoCache; // an earlier level's id, or else memory
    uint32_t line_bytes = 0;
    CacheConfig cache;
    Prefetcher prefetcher; // may be empty
    bool buffers_stores = true;
    std::vector<uint32_t> locked_lines; // addresses
    uint32_t locked_ways = 0;           // taken from every set
    Count misses{};
    Count accesses{}; // loads and stores only
};

// Line fills, by the cache and by the address whose access caused them.
using Fills = std::map<std::pair<uint8_t, uint32_t>, uint64_t>;

class CacheLevel final : public Level {
  public:
    CacheLevel(const LevelConfig& config, Placement placement, Level& next, Ledger& counts);

    COLDCACHE_INLINE Line& line_at(uint32_t address) {
        return tags.line(space | address >> line_shift_);
    }

    Access read(Request request, uint64_t now) override {
        return read(line_at(request.address), request, now);
    }
    Access write(Request request, uint64_t now) override {
        return write(line_at(request.address), request, now);
    }

    // The same two, for a caller that has kept the line.
    COLDCACHE_INLINE Access read(Line& line, Request request, uint64_t now) {
        if (request.purpose != Purpose::Fetch) {
            ++accesses;
        }
        const bool is_miss = !tags.hits(line);
        const uint64_t ready_at = is_miss ? fill(line, request.address, request.purpose, now) : now;
        if (rarely(static_cast<bool>(config.prefetcher))) {
            prefetch(request.address, is_miss);
        }
        return {ready_at, config.id, is_miss};
    }

    COLDCACHE_INLINE Access write(Line& line, Request request, uint64_t now) {
        if (!tags.holds(line) && !config.cache.write_allocate) {
            ++accesses;
            request.flags |= config.buffers_stores ? 0 : Request::kUnbuffered;
            return {ask_next([&](auto& level) { return level.write(request, now); }), config.id,
                    true};
        }
        const Access access = read(line, request, now);
        const auto half = [this](uint32_t byte) { return bit(byte, line_shift_ - 1) ? 2U : 1U; };
        tags.make_dirty(line, half(request.address) | half(request.address + request.bytes - 1));
        return access;
    }

    // Brings a line in, in no time, and counts nothing.
    void touch(uint32_t address) {
        if (Line& line = line_at(address); !tags.hits(line)) {
            tags.fill(line);
        }
    }

    Cache tags;
    LevelConfig config; // a copy, so that a prefetcher's state is this level's own
    uint64_t& accesses;
    uint64_t& misses;
    uint64_t space = 0;     // in the high bits of a line's number, so that processes share no line
    Fills* fills = nullptr; // counted there, unless it is null

  private:
    // Naming the usual next level's class lets the compiler put it inline.
    template <typename Question>
    COLDCACHE_INLINE uint64_t ask_next(Question ask) {
        return (config.next == kNoCache ? ask(static_cast<MainMemory&>(next_)) : ask(next_))
            .ready_at;
    }

    uint64_t fill(Line& line, uint32_t address, Purpose purpose, uint64_t now);
    uint64_t write_back(const Line& victim, uint64_t now);
    void prefetch(uint32_t address, bool is_miss);

    Level& next_;
    unsigned line_shift_;
    Ledger& counts_;
};

} // namespace coldcache
