// The core that users get. It runs blocks where it can, and otherwise interprets decoded words.
#include <algorithm>
#include <unordered_map>

#include "fast/block.hpp"

namespace coldcache {
namespace {

constexpr size_t kMostBlocks = 1 << 16;
constexpr unsigned kRecentBlockBits = 12;

size_t decoded_entries(const std::vector<Segment>& segments) {
    constexpr uint64_t kMostWords = 1 << 15;
    uint64_t words = Memory::kPageBytes / 4; // so that no fetch wraps round the table
    for (const Segment& segment : segments) {
        words += segment.is_executable ? segment.size / 4 : 0;
    }
    return size_t{2} << highest_one(std::min(words, kMostWords));
}

class FastCore final : public Core {
  public:
    FastCore(const MachineConfig& config, const std::vector<Segment>& segments,
             Translator translate)
        : hardware_(config, segments), translate_(translate),
          decoded_(decoded_entries(segments), Decoded(0, config)) {}

    Hardware& hardware() override { return hardware_; }

    void exchange(AddressSpace& other) override {
        hardware_.exchange(other);
        hardware_.spans = {};
        code_ = &codes_.at(hardware_.space);
    }

    void settle() override {
        if (Profile* const profile = std::exchange(unsettled_, nullptr)) {
            for (auto& [pc, block] : codes_[0].blocks) {
                block.settle(*profile);
            }
        }
    }

  private:
    // One address space's.
    struct Code {
        std::unordered_map<uint32_t, Block> blocks;
        std::array<Block*, 1 << kRecentBlockBits> recent{};
    };

    void run_until(uint64_t until, Task& task, const Watchers& watchers) override {
        const auto [recorder, coverage, profile] = watchers;
        unsettled_ = profile != nullptr ? profile : unsettled_;
        hardware_.forget_absent_data();
        BlockRun blocks{until, translate_};
        NoRecorder nobody;
        while (!hardware_.stops_at(task.pc) && hardware_.now < until) {
            if (coverage != nullptr) {
                coverage->visit(task.pc);
            }
            if (recorder != nullptr) {
                interpret_one_fetch(until, task, *recorder);
            } else if (!blocks.run(block_at(task.pc), task, hardware_)) {
                interpret_one_fetch(until, task, nobody);
            }
        }
    }

    template <typename AnyRecorder>
    [[gnu::noinline]] void interpret_one_fetch(uint64_t until, Task& task, AnyRecorder& recorder) {
        Pipeline pipeline(hardware_, task, recorder);
        uint32_t pc = task.pc;
        Level& level = hardware_.code_level(pc);
        const uint32_t end = (pc | (std::min(level.fetch_bytes, Memory::kPageBytes) - 1)) + 1;
        const uint32_t stop = hardware_.until - pc < end - pc ? hardware_.until : end;
        Profile* const profile = hardware_.counts.profile;
        const uint8_t* code = hardware_.memory.code(pc);
        Decoded* decoded = &decoded_[(pc / 4) & (decoded_.size() - 1)];
        uint64_t start = hardware_.now;
        Access fetch = level.read({pc, 4, Purpose::Fetch}, start);
        uint64_t now = fetch.ready_at;
        uint64_t count = 0;
        do {
            if (const uint32_t word = read_value(code, 4); rarely(decoded->word != word)) {
                *decoded = Decoded(word, hardware_.config);
            }
            if (rarely(profile != nullptr)) {
                profile->add_runs(pc, 1, decoded->cost.cycles);
            }
            recorder.begin(decoded->instruction, task, fetch);
            SpecialCases::visit(decoded->special_case, [&](auto special) COLDCACHE_INLINE_LAMBDA {
                now = run_as<decltype(special)>(pipeline, *decoded, now);
            });
            recorder.end(now - std::exchange(start, now));
            fetch.is_miss = false;
            pc += 4;
            code += 4;
            ++decoded;
            ++count;
        } while (task.pc == pc && pc != stop && now < until);
        hardware_.counts[Count::Instructions] += count;
        hardware_.now = now;
    }

    COLDCACHE_INLINE Block& block_at(uint32_t pc) {
        Block*& recent = code_->recent[(pc * kGoldenRatio) >> (64 - kRecentBlockBits)];
        if (rarely(recent == nullptr || recent->pc() != pc)) {
            recent = &find_or_make_block(pc);
        }
        return *recent;
    }

    [[gnu::noinline]] Block& find_or_make_block(uint32_t pc) {
        if (code_->blocks.size() == kMostBlocks) {
            settle();
            unsettled_ = hardware_.counts.profile;
            *code_ = {};
        }
        return code_->blocks.try_emplace(pc, pc, hardware_).first->second;
    }

    FastHardware hardware_;
    Translator translate_;
    // Indexed by low address bits, and checked against the word in memory. So neither a collision
    // nor code that changes itself can make it wrong.
    std::vector<Decoded> decoded_;
    std::array<Code, 2> codes_;
    Code* code_ = codes_.data();
    Profile* unsettled_ = nullptr; // which the blocks have counted runs for
};

} // namespace

std::unique_ptr<Core> make_fast_core(const MachineConfig& config,
                                     const std::vector<Segment>& segments, Translator translate) {
    return std::make_unique<FastCore>(config, segments, translate);
}

} // namespace coldcache
