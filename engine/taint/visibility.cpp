#include "taint/visibility.hpp"

namespace coldcache {

bool Visibility::sees_time() const {
    const bool fetches_ahead = hardware_.config.pipeline == PipelineKind::CortexM;
    return question_.sight.time || question_.sight.bytes ||
           (question_.sight.caches && (question_.has_timer || fetches_ahead));
}

bool Visibility::is_disturbed(const CacheLevel& level) const {
    const auto& safe = question_.undisturbed_caches;
    return std::count(safe.begin(), safe.end(), level.config.id) == 0;
}

bool Visibility::cannot_fault(const Footprint& it) const {
    Memory& memory = hardware_.memory;
    const auto is_allowed = [&](uint32_t page) {
        return it.is_store ? memory.is_writable(page) : memory.is_mapped(page);
    };
    return it.size() <= kMostBytes && it.is_aligned() && it.all(Memory::kPageBytes, is_allowed) &&
           hardware_.devices.are_memory(it.address.low, it.size());
}

Seen Visibility::access(const Footprint& it, const Task& task, CacheLevel*& reordered) {
    const Sight& sight = question_.sight;
    const uint32_t line = question_.line_bytes;
    const AddressMap& map = hardware_.config.pipeline == PipelineKind::CortexM
                                ? hardware_.places
                                : hardware_.hierarchy.data;
    if (sight.bytes || !cannot_fault(it) || !map.is_uniform(it.address.low, it.size())) {
        return Seen::Perhaps;
    }
    if (!has_state()) {
        const auto adds_nothing = [this](uint32_t at) {
            return !is_constant(at) || touched_.count(at) != 0;
        };
        return it.is_within(line) || (sight.constants && it.all(line, adds_nothing))
                   ? Seen::Never
                   : Seen::Perhaps;
    }
    if (hardware_.config.pipeline == PipelineKind::CortexM) {
        const bool is_flash = hardware_.place_of(it.address.low) == Place::Flash;
        return is_flash ? in_flash(it, task, reordered) : Seen::Never;
    }
    const MainMemory& memory = hardware_.hierarchy.memory;
    const auto& buffer = memory.config.buffer;
    const bool merges_alike =
        !it.is_store || buffer.entries == 0 || it.is_within(buffer.entry_bytes);
    CacheLevel* const level = hardware_.hierarchy.cache(map.at(it.address.low));
    if (level == nullptr) {
        return merges_alike && (memory.dtlb == nullptr || it.is_within(line)) ? Seen::Never
                                                                              : Seen::Perhaps;
    }
    // Each half of a line has a dirty bit.
    const bool is_one_line = it.is_within(level->config.line_bytes / (it.is_store ? 2 : 1));
    if (is_one_line && merges_alike && !level->fills_overlap) {
        return Seen::Never;
    }
    const Seen seen = in_cache(it, *level, reordered);
    return it.is_store && !is_one_line && seen != Seen::Never ? Seen::Perhaps : seen;
}

// Never, only if every line is locked.
Seen Visibility::in_cache(const Footprint& it, CacheLevel& level, CacheLevel*& reordered) {
    const uint32_t bytes = level.config.line_bytes;
    bool are_locked = true;
    const bool all_hit = it.all(bytes, [&](uint32_t address) {
        const Line& line = level.line_at(address);
        are_locked = are_locked && line.last_used == Line::kLocked;
        return level.tags.holds(line) && level.has_arrived(line, hardware_.now);
    });
    if (!all_hit || (level.watches_hits() && !it.is_within(bytes))) {
        return Seen::Perhaps;
    }
    if (are_locked) {
        return Seen::Never;
    }
    if (question_.has_timer && is_disturbed(level)) {
        return Seen::Perhaps;
    }
    if (level.tags.tracks() != Tracks::Fills && !it.is_within(bytes)) {
        reordered = &level;
        return level.config.cache.index == Index::Modulo ? Seen::NotInThisState : Seen::Perhaps;
    }
    return Seen::NotInThisState;
}

Seen Visibility::in_flash(const Footprint& it, const Task& task, CacheLevel*& reordered) {
    const FlashConfig& flash = hardware_.config.flash;
    const Modes modes = task.cortex_m.modes;
    CacheLevel* const level =
        modes.caches(false) ? hardware_.hierarchy.cache(flash.data_cache) : nullptr;
    const uint32_t buffered = modes.has(Modes::kLineBuffer) ? flash.line_bytes : 4;
    if (Flash::is_instant(modes) ||
        it.is_within(level != nullptr ? level->config.line_bytes : buffered)) {
        return Seen::Never;
    }
    // With `lookup_cycles`, even a hit's time depends on the line before.
    if (level == nullptr || flash.lookup_cycles != 0) {
        return Seen::Perhaps;
    }
    return in_cache(it, *level, reordered);
}

} // namespace coldcache
