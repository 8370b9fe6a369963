// What the cores that users get have in common. Each pipeline has one of its own.
#pragma once

#include "fast/block_cache.hpp"
#include "fast/decode_cache.hpp"

namespace coldcache {

class FastCore : public Core {
  public:
    FastCore(const MachineConfig& config, const std::vector<Segment>& segments,
             Translator translate)
        : hardware_(config, segments), blocks_(hardware_, translate), decoded_(config, segments) {}

    Hardware& hardware() override { return hardware_; }

    void exchange(AddressSpace& other) override {
        hardware_.exchange(other);
        hardware_.spans = {};
    }

    void run_as_foreign(bool is_foreign) override {
        if (hardware_.hierarchy.is_partitioned) {
            Core::run_as_foreign(is_foreign);
            hardware_.spans = {};
        }
    }

    void settle() override { blocks_.settle(); }

  protected:
    FastHardware hardware_;
    BlockCache blocks_;
    DecodeCache decoded_;
};

// With no translator, no host code is made.
std::unique_ptr<Core> make_scoreboard_core(const MachineConfig&, const std::vector<Segment>&,
                                           Translator);
std::unique_ptr<Core> make_cortex_m_core(const MachineConfig&, const std::vector<Segment>&,
                                         Translator);

} // namespace coldcache
