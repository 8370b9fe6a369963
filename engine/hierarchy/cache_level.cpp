#include "hierarchy/cache_level.hpp"

namespace coldcache {

CacheLevel::CacheLevel(const LevelConfig& config, Placement placement, Level& next, Ledger& counts)
    : tags(config.cache, placement), config(config), accesses(counts[config.accesses]),
      misses(counts[config.misses]), next_(next), line_shift_(lowest_one(config.line_bytes)),
      counts_(counts) {
    if (tags.tracks() != Tracks::EveryUse && !config.prefetcher) {
        fetch_bytes = config.line_bytes;
    }
    std::vector<uint64_t> numbers(config.locked_lines.begin(), config.locked_lines.end());
    for (uint64_t& number : numbers) {
        number >>= line_shift_;
    }
    tags.lock(numbers, config.locked_ways);
}

uint64_t CacheLevel::fill(Line& line, uint32_t address, Purpose purpose, uint64_t now) {
    if (const Line* const victim = tags.fill(line); rarely(victim != nullptr)) {
        now = write_back(*victim, now);
    }
    counts_.add(config.misses, 1);
    if (rarely(fills != nullptr)) {
        ++(*fills)[{config.id, address}];
    }
    const auto bytes = static_cast<uint16_t>(config.line_bytes);
    const Request request{address & -config.line_bytes, bytes, purpose, Request::kLineFill};
    return ask_next([&](auto& level) { return level.read(request, now); });
}

uint64_t CacheLevel::write_back(const Line& victim, uint64_t now) {
    const auto bytes = static_cast<uint16_t>(config.line_bytes / 2);
    for (const uint32_t half : {0, 1}) {
        if (bit(victim.dirty_halves, half)) {
            const auto start = static_cast<uint32_t>(victim.number << line_shift_);
            now = next_.write({start + half * bytes, bytes, Purpose::WriteBack}, now).ready_at;
        }
    }
    ++counts_[Count::Writebacks];
    return now;
}

void CacheLevel::prefetch(uint32_t address, bool is_miss) {
    if (const std::optional<uint32_t> wanted = config.prefetcher(address, is_miss)) {
        touch(*wanted);
    }
}

} // namespace coldcache
