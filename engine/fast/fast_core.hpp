// The core that users get. Blocks run ahead for their effect, and one reader then times and watches
// their trace, through any pipeline. What they stop short of is stepped.
#pragma once

#include <array>
#include <memory>

#include "core/core.hpp"
#include "core/decode_cache.hpp"
#include "fast/run_ahead.hpp"

namespace coldcache {

class FastCore final : public Core {
  public:
    // With no translator, no host code is made.
    FastCore(const MachineConfig& config, const std::vector<Segment>& segments,
             const Translator* translator);

    Hardware& hardware() override { return hardware_; }
    void run_as_foreign(bool is_foreign) override;
    void settle() override;

  private:
    struct Code;
    struct Backlog;

    void run_until(uint64_t until, Task& task, const Watchers& watchers) override;
    Code& code();
    void read(Trace& trace, uint64_t until, Task& task, const Watchers& watchers);
    void keep(const Trace& trace, Task& task);
    void forget_lines();

    Hardware hardware_;
    const Translator* translator_;
    DecodeCache decoded_;
    std::array<std::shared_ptr<Code>, 2> codes_; // of each address space
    std::vector<uint32_t> words_;
    uint32_t changes_of_code_ = 0;
};

} // namespace coldcache
