#include "cache/hierarchy.hpp"

namespace coldcache {
namespace {

void lock_lines(Cache& cache, const Lock& lock, unsigned line_shift) {
    std::vector<uint64_t> numbers;
    numbers.reserve(lock.lines.size());
    for (const uint32_t address : lock.lines) {
        numbers.push_back(address >> line_shift);
    }
    cache.lock(numbers, lock.whole_ways);
}

} // namespace

Hierarchy::Hierarchy(const HierarchyConfig& config, Counts& counts)
    : config_(config), line_shift_(lowest_one(config.line_bytes)), icache_(config.icache),
      dcache_(config.dcache), minicache_(config.minicache),
      write_buffer_(config.buffer_entries, config.transfer_cycles), counts_(counts) {
    for (const uint32_t line : config.routed_lines) {
        if (routed_.empty() || routed_.back().start + routed_.back().size != line) {
            routed_.push_back({line, 0});
        }
        routed_.back().size += config.line_bytes;
    }
    if (!minicache_.exists()) {
        routed_.clear();
    }
    lock_lines(icache_, config.icache_lock, line_shift_);
    lock_lines(dcache_, config.dcache_lock, line_shift_);
}

void Hierarchy::restart(uint64_t seed) {
    icache_.restart(mix(seed, static_cast<uint64_t>(CacheId::Icache)));
    dcache_.restart(mix(seed, static_cast<uint64_t>(CacheId::Dcache)));
    minicache_.restart(mix(seed, static_cast<uint64_t>(CacheId::Minicache)));
    drain();
}

uint32_t Hierarchy::flush(bool minicache_too) {
    icache_.flush();
    drain();
    return dcache_.flush() + (minicache_too ? minicache_.flush() : 0);
}

void Hierarchy::touch(const std::vector<uint32_t>& addresses) {
    for (const uint32_t address : addresses) {
        const Home home = home_of_data(address);
        if (home.cache != CacheId::None && !cache(home.cache).hits(*home.line)) {
            cache(home.cache).fill(*home.line);
        }
    }
}

void Hierarchy::prime() {
    icache_.prime();
    dcache_.prime();
}

void Hierarchy::probe(uint32_t* lost_in_each_set) const {
    icache_.probe(lost_in_each_set);
    dcache_.probe(lost_in_each_set + config_.icache.sets);
}

uint32_t Hierarchy::write_around(CacheId id, uint32_t address, bool follows, uint64_t now) {
    uint32_t stall = 0;
    if (id == CacheId::Minicache && !config_.minicache_buffers_stores) {
        stall = write_buffer_.write_through(now);
    } else {
        const bool merges = follows && config_.buffer_entries != 0 &&
                            last_buffered_ + 4 == address &&
                            address % config_.buffer_entry_bytes != 0;
        stall = merges ? 0 : write_buffer_.push(now);
        last_buffered_ = address;
    }
    counts_[Count::WriteStallCycles] += stall;
    return stall;
}

uint32_t Hierarchy::write_back(unsigned dirty_halves, uint64_t now) {
    uint32_t stall = 0;
    for (unsigned half = 0; half < dirty_halves; ++half) {
        stall += write_buffer_.push(now + stall);
    }
    counts_[Count::WriteStallCycles] += stall;
    ++counts_[Count::Writebacks];
    return stall;
}

void Hierarchy::note_fill(CacheId id, uint32_t address) {
    ++(*fills_)[{static_cast<uint8_t>(id), address}];
}

} // namespace coldcache
