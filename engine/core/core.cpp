#include "core/core.hpp"

#include <algorithm>
#include <cstring>

namespace coldcache {
namespace {

constexpr size_t kMostBlocks = 1 << 16;

size_t decoded_entries(const std::vector<Segment>& segments) {
    constexpr uint64_t kMostWords = 1 << 15;
    uint64_t words = Memory::kPageBytes / 4; // so that no fetch wraps round the table
    for (const Segment& segment : segments) {
        words += segment.is_executable ? segment.size / 4 : 0;
    }
    return size_t{2} << highest_one(std::min(words, kMostWords));
}

} // namespace

Core::Core(const MachineConfig& config, const std::vector<Segment>& segments)
    : hardware_(config, segments), decoded_(decoded_entries(segments), Decoded(0, config)) {}

Counts Core::run(Task& task, uint64_t cycles, Recorder* recorder, Coverage* coverage) {
    const uint64_t start = now_;
    Counts& counts = hardware_.counts = {};
    hardware_.forget_absent_data();
    try {
        check_branch_target(task.pc);
        if (recorder == nullptr) {
            run_unwatched(task, start + cycles, coverage);
        }
        while (recorder != nullptr && !task.has_returned() && now_ < start + cycles) {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            step_through_fetch(task, start + cycles, *recorder);
        }
    } catch (Fault& fault) {
        fault.pc = task.pc;
        fault.last_branch = task.last_branch;
        throw;
    }
    counts[Count::IssueCycles] = counts[Count::Cycles] = now_ - start;
    for (const Count stall : {Count::InterlockCycles, Count::BranchCycles, Count::FetchMissCycles,
                              Count::DataMissCycles, Count::WriteStallCycles}) {
        counts[Count::IssueCycles] -= counts[stall];
    }
    return counts;
}

void Core::run_unwatched(Task& task, uint64_t until, Coverage* coverage) {
    BlockRun blocks(hardware_, task, until);
    while (!task.has_returned() && now_ < until) {
        if (coverage != nullptr) {
            coverage->visit(task.pc);
        }
        Block*& recent = recent_blocks_[(task.pc * kGoldenRatio) >> (64 - kRecentBlockBits)];
        if (rarely(recent == nullptr || recent->pc() != task.pc)) {
            recent = &find_or_make_block(task.pc);
        }
        if (!blocks.run(*recent, now_)) {
            step_through_fetch(task, until, blocks.nobody);
        }
    }
}

// Makes one fetch, and runs the instructions that it brought.
template <typename AnyRecorder>
void Core::step_through_fetch(Task& task, uint64_t until, AnyRecorder& recorder) {
    Pipeline pipeline(hardware_, task, recorder);
    const uint32_t first = task.pc;
    const uint32_t end = (first | (hardware_.caches.fetch_bytes() - 1)) + 1;
    const uint8_t* code = hardware_.memory.code(first);
    Decoded* decoded = &decoded_[(first / 4) & (decoded_.size() - 1)];
    Access fetch = hardware_.caches.fetch(hardware_.caches.home_of_code(first), first, now_);
    uint64_t now = now_ + fetch.stall;
    uint32_t pc = first;
    do {
        uint32_t word = 0;
        std::memcpy(&word, code, sizeof word);
        if (rarely(decoded->word != word)) {
            *decoded = Decoded(word, hardware_.config);
        }
        const uint64_t start = now;
        recorder.begin(passes(decoded->instruction, task.cpu), pc, fetch);
        now = pipeline.run(*decoded, now);
        recorder.end(now - start);
        fetch = {0, fetch.cache};
        pc += 4;
        code += 4;
        ++decoded;
    } while (task.pc == pc && pc != end && now < until);
    hardware_.counts[Count::Instructions] += (pc - first) / 4;
    now_ = now;
}

[[gnu::noinline]] Block& Core::find_or_make_block(uint32_t pc) {
    if (blocks_.size() == kMostBlocks) {
        blocks_.clear();
        recent_blocks_ = {};
    }
    return blocks_.try_emplace(pc, pc, hardware_).first->second;
}

} // namespace coldcache
