// It runs blocks where it can, and otherwise interprets decoded instructions.
#include <algorithm>

#include "fast/fast_core.hpp"

namespace coldcache {
namespace {

class ScoreboardCore final : public FastCore {
  public:
    using FastCore::FastCore;

  private:
    void run_until(uint64_t until, Task& task, const Watchers& watchers) override {
        const auto [recorder, coverage, profile] = watchers;
        hardware_.forget_absent_data();
        blocks_.choose(watchers);
        NoRecorder nobody;
        while (!hardware_.stops_at(task.pc) && hardware_.now < until) {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            if (recorder != nullptr) {
                interpret_one_fetch(until, task, *recorder);
            } else if (!blocks_.run(until, task)) {
                interpret_one_fetch(until, task, nobody);
            }
        }
    }

    template <typename AnyRecorder>
    [[gnu::noinline]] void interpret_one_fetch(uint64_t until, Task& task, AnyRecorder& recorder) {
        Pipeline pipeline(hardware_, task, recorder);
        uint32_t pc = task.pc;
        const uint32_t first = pc & ~1U;
        const uint8_t* const code = hardware_.memory.code(first);
        const Level& level = hardware_.code_level(pc);
        Profile* const profile = hardware_.counts.profile;
        uint64_t start = hardware_.now;
        Access fetch = fetch_code(hardware_, pc, start);
        uint64_t now = fetch.ready_at;
        const uint32_t bytes = now < level.refetch_is_free_from ? 2 : level.fetch_bytes;
        const uint32_t fetched = (first | (std::min(bytes, Memory::kPageBytes) - 1)) + 1 - first;
        const uint32_t length = std::min(fetched, hardware_.until - first);
        uint64_t count = 0;
        do {
            const uint32_t offset = (pc & ~1U) - first;
            const Decoded& decoded =
                decoded_.at(pc, bit(pc, 0) ? hardware_.encoded(pc, task.it)
                                           : Encoded{read_value(code + offset, 4)});
            const Instruction& in = decoded.instruction;
            if (rarely(bit(pc, 0) && offset + in.length > fetched)) {
                fetch.ready_at = now;
                fetch_second_halfword(hardware_, pc, fetch);
                now = fetch.ready_at;
            }
            if (rarely(profile != nullptr)) {
                profile->add_runs(pc, 1, decoded.cost.cycles);
            }
            recorder.begin(in, task, fetch);
            SpecialCases::visit(decoded.special_case, [&](auto special) COLDCACHE_INLINE_LAMBDA {
                now = run_as<decltype(special)>(pipeline, decoded, now);
            });
            task.it = in.next_it;
            recorder.end(now - std::exchange(start, now));
            fetch.is_miss = false;
            pc += in.length;
            ++count;
        } while (task.pc == pc && pc - first < length && now < until);
        hardware_.counts[Count::Instructions] += count;
        hardware_.now = now;
    }
};

} // namespace

std::unique_ptr<Core> make_scoreboard_core(const MachineConfig& config,
                                           const std::vector<Segment>& segments,
                                           Translator translate) {
    return std::make_unique<ScoreboardCore>(config, segments, translate);
}

} // namespace coldcache
