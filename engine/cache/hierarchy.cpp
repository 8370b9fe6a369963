#include "cache/hierarchy.hpp"

#include <algorithm>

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

[[gnu::noinline]] void add_fill(Fills& fills, CacheId cache, uint32_t address) {
    ++fills[{static_cast<uint8_t>(cache), address}];
}

} // namespace

Hierarchy::Hierarchy(const HierarchyConfig& config, Counts& counts)
    : config_(config), line_shift_(lowest_one(config.line_bytes)), icache_(config.icache),
      dcache_(config.dcache), minicache_(config.minicache),
      write_buffer_(config.buffer_entries, config.transfer_cycles), counts_(counts) {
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

void Hierarchy::touch(uint32_t address) {
    Cache& owning = cache(owner(address));
    if (owning.exists() && owning.find(address >> line_shift_) == nullptr) {
        owning.fill(address >> line_shift_);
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

Access Hierarchy::fetch_miss(uint32_t address, uint64_t now) {
    if (!icache_.exists()) {
        return {read_memory(config_.transfer_cycles, now, Count::FetchMissCycles)};
    }
    Line& line = icache_.fill(address >> line_shift_).line;
    count_fill(CacheId::Icache, Count::IcacheMisses, address);
    const uint32_t stall = read_memory(config_.fill_cycles, now, Count::FetchMissCycles);
    return {stall, CacheId::Icache, true, &line};
}

Access Hierarchy::load_miss(uint32_t address, uint64_t now) {
    Access access = count_data_miss(address);
    if (access.cache == CacheId::None) {
        access.stall = read_memory(config_.transfer_cycles, now, Count::DataMissCycles);
    } else {
        access.line = &fill_data(address, now, access);
    }
    return access;
}

Access Hierarchy::store_miss(uint32_t address, uint32_t size, bool follows, uint64_t now) {
    Access access = count_data_miss(address);
    if (access.cache != CacheId::None && cache(access.cache).config().write_allocate) {
        make_dirty(fill_data(address, now, access), address, size);
        return access;
    }
    if (access.cache == CacheId::Minicache && !config_.minicache_buffers_stores) {
        access.stall = write_buffer_.write_through(now);
    } else {
        const bool merges =
            follows && last_buffered_ + 4 == address && address % config_.buffer_entry_bytes != 0;
        access.stall = merges ? 0 : write_buffer_.push(now);
        last_buffered_ = address;
    }
    counts_[Count::WriteStallCycles] += access.stall;
    return access;
}

COLDCACHE_INLINE Access Hierarchy::count_data_miss(uint32_t address) {
    const CacheId id = owner(address);
    if (id == CacheId::None) {
        return {};
    }
    ++accesses(id);
    return {0, id, true};
}

COLDCACHE_INLINE Line& Hierarchy::fill_data(uint32_t address, uint64_t now, Access& access) {
    const Cache::Fill fill = cache(access.cache).fill(address >> line_shift_);
    for (unsigned half = 0; half < fill.evicted_dirty_halves; ++half) {
        access.stall += write_buffer_.push(now + access.stall);
    }
    counts_[Count::WriteStallCycles] += access.stall;
    counts_[Count::Writebacks] += fill.evicted_dirty_halves != 0 ? 1 : 0;
    const bool is_mini = access.cache == CacheId::Minicache;
    count_fill(access.cache, is_mini ? Count::MinicacheMisses : Count::DcacheMisses, address);
    access.stall += read_memory(config_.fill_cycles, now + access.stall, Count::DataMissCycles);
    return fill.line;
}

COLDCACHE_INLINE void Hierarchy::count_fill(CacheId cache, Count misses, uint32_t address) {
    ++counts_[misses];
    if (rarely(fills_ != nullptr)) {
        add_fill(*fills_, cache, address);
    }
}

COLDCACHE_INLINE uint32_t Hierarchy::read_memory(uint32_t cycles, uint64_t now, Count cause) {
    write_buffer_.pause(now, cycles);
    counts_[cause] += cycles;
    return cycles;
}

COLDCACHE_INLINE CacheId Hierarchy::owner(uint32_t address) const {
    const std::vector<uint32_t>& routed = config_.routed_lines;
    const uint32_t line = address & -config_.line_bytes;
    const bool is_near = !routed.empty() && line - routed.front() <= routed.back() - routed.front();
    if (is_near && minicache_.exists() && std::binary_search(routed.begin(), routed.end(), line)) {
        return CacheId::Minicache;
    }
    return dcache_.exists() ? CacheId::Dcache : CacheId::None;
}

} // namespace coldcache
