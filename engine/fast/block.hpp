// A fast way to run straight-line code that nothing watches.
//
// Most instructions provably neither stall nor cause a stall. Those skip the scoreboard, and their
// cycles are added up once, when the block is made. The rest go through the pipeline as usual.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/core.hpp"
#include "fast/fast_hardware.hpp"
#include "fast/special_cases.hpp"

namespace coldcache {

struct MicroOp;
struct BlockRun;

// Does its work, and then calls the next one's, unless the block is left.
using Handler = void (*)(MicroOp* op, Task& task, FastHardware& hardware, BlockRun& run);

Handler fetch_handler();
Handler instruction_handler(const Decoded& decoded, bool skips_scoreboard);

// An instruction, or a fetch.
struct MicroOp {
    Handler handler;
    const Decoded* decoded; // null for a fetch
    uint32_t pc;
    uint32_t start;                // cycles into the block, if nothing stalls
    uint16_t earlier;              // instructions in the block before it
    bool skips_scoreboard;         // and takes a fixed time, if its accesses hit
    uint8_t cache = kNoCache;      // that its last access went to
    Line* line = nullptr;          // a fetch's, in that cache
    uint64_t exits = 0;            // of profiled runs that ended with it, since the last `settle`
    Handler own_handler = handler; // for when `handler` has become host code
};

// The whole interface to host code. A translator points handlers at code that does the same.
struct HostCode {
    bool fills_inline = false;
    uint64_t most_fill_cycles = 0; // it stalls for those fills without looking at the time
    std::shared_ptr<void> memory;
};
using Translator = HostCode (*)(std::vector<MicroOp>& ops, FastHardware&, bool keeps_missing);

// With no translator, no host code is made.
std::unique_ptr<Core> make_fast_core(const MachineConfig&, const std::vector<Segment>&, Translator);

class Block {
  public:
    // Takes the code from `pc` up to the next write to the pc, within a limit.
    Block(uint32_t pc, FastHardware& hardware);

    [[nodiscard]] uint32_t pc() const { return pc_; }

    void settle(Profile& profile);

  private:
    friend struct BlockRun;

    static constexpr uint64_t kRunsUntilHot = 32;

    void warm_up(FastHardware& hardware, Translator translate);

    uint32_t pc_;
    uint32_t least_cycles_ = 0;
    uint64_t runs_ = 0;
    uint64_t ticks_at_half_time_ = 0; // of the caches' clocks
    std::vector<Decoded> instructions_;
    std::vector<MicroOp> ops_; // none if the code is writable, and so may change
    HostCode host_code_;
};

// Runs blocks for one task.
struct BlockRun {
    // Runs as much of the block as surely starts before `until`, and returns whether that was any.
    bool run(Block& block, Task& task, FastHardware& hardware) {
        const uint64_t now = hardware.now;
        if (block.ops_.empty() || now < task.settled_at || now + block.least_cycles_ > until) {
            return false;
        }
        if (rarely(block.runs_ < Block::kRunsUntilHot)) {
            block.warm_up(hardware, translate);
        }
        origin = now;
        latest_origin = until - block.least_cycles_;
        if (const HostCode& host = block.host_code_;
            host.fills_inline &&
            hardware.allow_inline_fills(now + host.most_fill_cycles <= latest_origin)) {
            latest_origin -= host.most_fill_cycles;
        }
        MicroOp* const first = block.ops_.data();
        last = &block.ops_.back();
        first->handler(first, task, hardware, *this);
        return true;
    }

    uint64_t until;
    Translator translate; // may be null
    uint64_t origin = 0;  // the time that MicroOp::start counts from; each stall moves it on
    uint64_t latest_origin = 0;
    const MicroOp* last = nullptr;
};

} // namespace coldcache
