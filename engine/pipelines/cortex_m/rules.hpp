// What the Cortex-M3 pipeline's timing shows. docs/proofs.md argues each rule.
#pragma once

#include "pipelines/cortex_m/step.hpp"
#include "taint/hazards.hpp"
#include "taint/timing_rules.hpp"

namespace coldcache {

class CortexMRules final : public TimingRules {
    [[nodiscard]] bool hides_skip(const Hazards& hazards, const Instruction& in,
                                  const Cost& /*cost*/) const override {
        return !hazards.follows_a_transfer && !bit(in.writes, kLr); // skipped, it would go under it
    }

    [[nodiscard]] bool waits_for(uint32_t registers, const Instruction& in,
                                 const Cost& /*cost*/) const override {
        return (address_registers(in) & registers) != 0;
    }

    [[nodiscard]] const AddressMap& map_of_data(const Hardware& hardware) const override {
        return hardware.places;
    }

    Seen access(Visibility& caches, const Footprint& it, const Task& task,
                CacheLevel*& reordered) const override {
        Hardware& hardware = caches.hardware;
        const FlashConfig& flash = hardware.config.flash;
        const Modes modes = task.state<CortexMState>().modes;
        CacheLevel* const level =
            modes.caches(false) ? hardware.hierarchy.cache(flash.data_cache) : nullptr;
        const uint32_t buffered = modes.has(Modes::kLineBuffer) ? flash.line_bytes : 4;
        if (hardware.place_of(it.address.low) != Place::Flash || Flash::is_instant(modes) ||
            it.is_within(level != nullptr ? level->config.line_bytes : buffered)) {
            return Seen::Never;
        }
        // With `lookup_cycles`, even a hit's time depends on the line before.
        if (level == nullptr || flash.lookup_cycles != 0) {
            return Seen::Perhaps;
        }
        return caches.in_cache(it, *level, reordered);
    }
};

} // namespace coldcache
