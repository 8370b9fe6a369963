// A fast way to run straight-line code that nothing watches. It gives exactly what stepping does.
//
// Most instructions provably neither stall nor cause a stall. Those skip the pipeline, and their
// cycles are added up once, when the block is made. The rest go through the pipeline as usual.
#pragma once

#include <cstdint>
#include <vector>

#include "core/pipeline.hpp"
#include "host/executable_memory.hpp"

namespace coldcache {

struct MicroOp;
struct BlockRun;

// Does its work, and then calls the next one's, unless the block is left.
using Handler = void (*)(MicroOp* op, uint32_t* registers, Hardware& hardware, BlockRun& run);

struct MicroOp {
    [[nodiscard]] bool is_fetch() const { return decoded == nullptr; }

    Handler handler;
    bool is_timed; // the scoreboard must know of it
    uint8_t rd, rn, rm, rotation;
    uint32_t bits; // the operand's mask, or the operand
    uint32_t pc;
    uint32_t start; // cycles into the block, if nothing stalls
    const Decoded* decoded;
    Home home;                     // a fetch's; a load notes here that it has hit in the mini-cache
    const Line* quiet_line;        // a fetch's
    Handler own_handler = handler; // for when `handler` has become host code
};

class Block {
  public:
    // Takes the code from `pc` up to the next write to the pc, within a limit.
    Block(uint32_t pc, Hardware& hardware);

    [[nodiscard]] uint32_t pc() const { return pc_; }

  private:
    friend struct BlockRun;

    static constexpr uint64_t kRunsUntilHot = 32;

    void warm_up(Hardware& hardware);

    uint32_t pc_;
    uint64_t runs_ = 0;
    uint64_t ticks_at_half_time_ = 0; // of the caches' clocks
    bool stamps_ = false;
    uint32_t least_cycles_ = 0;
    uint64_t most_stamp_cycles_ = 0; // host code stalls for these without looking at the time
    std::vector<Decoded> instructions_;
    std::vector<MicroOp> ops_; // none if the code is writable, and so may change
    ExecutableMemory host_code_;
};

// Runs blocks for one task.
struct BlockRun {
    BlockRun(Hardware& hardware, Task& task, uint64_t until)
        : hardware(hardware), task(task), pipeline(hardware, task, nobody), until(until) {}

    // Runs as much of the block as surely starts before `until`, and returns whether that was any.
    bool run(Block& block, uint64_t& now) {
        if (block.ops_.empty() || now < task.settled_at || now + block.least_cycles_ > until) {
            return false;
        }
        if (rarely(block.runs_ < Block::kRunsUntilHot)) {
            block.warm_up(hardware);
        }
        origin = now;
        latest_origin = until - block.least_cycles_;
        if (block.stamps_ &&
            hardware.caches.allow_stamping(now + block.most_stamp_cycles_ <= latest_origin)) {
            latest_origin -= block.most_stamp_cycles_;
        }
        MicroOp* const first = block.ops_.data();
        last = &block.ops_.back();
        first->handler(first, task.cpu.r.data(), hardware, *this);
        hardware.counts[Count::Instructions] += (end_pc - block.pc_) / 4;
        now = ended_at;
        return end_pc != block.pc_;
    }

    Hardware& hardware;
    Task& task;
    NoRecorder nobody;
    Pipeline<NoRecorder> pipeline;
    uint64_t until;

    uint64_t origin = 0; // the time that MicroOp::start counts from; each stall moves it on
    uint64_t latest_origin = 0;
    const MicroOp* last = nullptr;
    uint64_t ended_at = 0;
    uint32_t end_pc = 0; // just after the last instruction that ran
};

} // namespace coldcache
